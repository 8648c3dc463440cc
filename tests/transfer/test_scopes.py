from intently.store import keys
from intently.store.database import Database
from tests.support.server import assert_problem, eventually

ADMIN_KEY = "the-admin-key"
CSV = b"text,label\nhello,greet\n"


def test_what_can_destroy_or_configure_needs_admin(shared_server, backend):
    server = shared_server(backend, api_key=ADMIN_KEY)
    admin, database = server.client(), Database(server.database_url)
    with database.write() as connection:
        writer = server.client(admin.project, keys.create(connection, "write", admin.project, None))
    database.close()
    eventually(lambda: writer.post("/import", content=CSV).is_success)

    for options in ({"mode": "replace"}, {"settings": "true"}, {"project": "another"}):
        assert_problem(writer.post("/import", content=CSV, params=options), 403)
    for options in ({"mode": "replace"}, {"settings": "true"}):
        assert_problem(writer.post("/import", files={"file": CSV}, data=options), 403, "admin")
        assert admin.post("/import", content=CSV, params=options).is_success


def test_rasas_token_is_a_key_that_stays_out_of_the_log(shared_server, backend):
    server = shared_server(backend, api_key=ADMIN_KEY)
    client = server.client("default", key="")
    assert client.ok("POST", "/model/parse", {"text": "hi"}, token=ADMIN_KEY)["entities"] == []
    assert_problem(client.post("/model/parse", json={"text": "hi"}, params={"token": "wrong"}), 401)
    assert ADMIN_KEY not in server.log()
