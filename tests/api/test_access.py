import re

import pytest
from fastapi.routing import iter_route_contexts

from intently.api.app import create_app
from intently.api.routing import GuardedRoute, new_router
from intently.store import keys
from intently.store.database import Database
from tests.support.server import Server, assert_problem, eventually, run_cli

ADMIN_KEY = "the-admin-key"
SCOPES = [None, "classify", "write", "admin"]

# Written out apart from the routes. Whatever is not here must need `write`, or `admin` under /admin/.
PUBLIC = {"/health", "/ready", "/docs", "/docs/{asset}", "/openapi.json", "/", "/console/{path}"}
CLASSIFY = {"/classify", "/classify/batch", "/model/parse", "/info", "/metrics", "/feedback"}
CLASSIFY.add("/rasa/{project}/model/parse")
ADMIN = {("PATCH", "/projects/{name}"), ("DELETE", "/projects/{name}"), ("DELETE", "/queries")}
ADMIN |= {("POST", "/promote"), ("POST", "/erase"), ("POST", "/calibrate")}


def expected_scope(method, path):
    if path in PUBLIC:
        return None
    if path in CLASSIFY:
        return "classify"
    return "admin" if (method, path) in ADMIN or path.startswith("/admin/") else "write"


def every_route():
    for route in iter_route_contexts(create_app().routes):
        assert isinstance(route.original_route, GuardedRoute), f"{route.path} has no guard"
        for method in route.methods:
            yield method, route.path_format


@pytest.fixture
def locked(shared_server, backend):
    return shared_server(backend, api_key=ADMIN_KEY)


def make_keys(server, *grants):
    database = Database(server.database_url)
    with database.write() as connection:
        secrets = [keys.create(connection, scope, project, None) for scope, project in grants]
    database.close()
    eventually(lambda: server.client(key=secrets[0]).get("/info").status_code != 401)
    return secrets


def test_every_route_against_every_scope(locked):
    secrets = ["", *make_keys(locked, *((scope, None) for scope in SCOPES[1:]))]
    for scope, secret in [*zip(SCOPES, secrets, strict=True), (None, secrets[-1][:-1] + "x")]:
        client = locked.client(key=secret)
        for method, path in every_route():
            status = client.request(method, re.sub(r"{\w+}", "1", path)).status_code
            if SCOPES.index(scope) >= SCOPES.index(expected_scope(method, path)):
                assert status not in (401, 403) and status < 500, (scope, method, path)
            else:
                assert status == (403 if scope else 401), (scope, method, path)


def test_a_route_cannot_be_declared_without_a_scope():
    with pytest.raises(TypeError, match="who may call it"):
        new_router("new").get("/new")(lambda: None)


def test_a_projects_key_reaches_no_other_project(locked):
    mine, theirs = locked.client(), locked.client()
    mine.teach({"mine": ["hello"]})
    theirs.teach({"theirs": ["hello"]})
    [secret] = make_keys(locked, ("admin", mine.project))
    intruder = locked.client(theirs.project, secret)
    for method, path in every_route():
        if path not in PUBLIC | {"/projects", "/metrics"}:
            url = re.sub(r"{\w+}", "1", re.sub("{name}|{project}", theirs.project, path))
            body = {
                "/classify": {"text": "a"},
                "/classify/batch": {"texts": ["a"]},
                "/model/parse": {"text": "a"},
                "/rasa/{project}/model/parse": {"text": "a"},
            }
            assert intruder.request(method, url, json=body.get(path, {})).status_code == 403, (method, path)
    intruder.params = {}
    assert intruder.classify("hello")["label"] == "mine"
    assert [project["name"] for project in intruder.ok("GET", "/projects")["items"]] == [mine.project]


def test_explain_needs_the_write_scope(locked):
    narrow, wide = make_keys(locked, ("classify", None), ("write", None))
    for path, body in [("/classify", {"text": "a"}), ("/classify/batch", {"texts": ["a"]})]:
        assert_problem(
            locked.client("default", narrow).post(path, json=body | {"explain": True}), 403, "write"
        )
        locked.client("default", narrow).ok("POST", path, body)
        locked.client("default", wide).ok("POST", path, body | {"explain": True})


@pytest.mark.parametrize("header", [b"Bearer", b"Basic dTpw", b"Bearer \xff\xfe", b"Bearer intently__"])
def test_a_malformed_key_is_a_401(locked, header):
    response = locked.client(key="").post("/classes", content=b"{", headers={b"Authorization": header})
    assert_problem(response, 401)
    assert response.headers["www-authenticate"] == "Bearer"


def test_keys_from_the_command_line_lock_a_running_server(database_url):
    with Server(database_url) as server:
        secret = run_cli(
            database_url, "keys", "create", "--scope", "write", "--name", "the bot"
        ).stdout.strip()
        assert_problem(server.client("default").get("/classes"), 401)
        client = server.client("default", secret)
        client.ok("GET", "/classes")
        make_keys(server, ("admin", None))
        listed = run_cli(database_url, "keys", "list").stdout
        key_id, scope, project, _, name = listed.splitlines()[0].split("\t")
        assert (scope, project, name) == ("write", "*", "the bot")
        assert run_cli(database_url, "keys", "revoke", key_id).returncode == 0
        assert_problem(client.get("/classes"), 401, "revoked")
        assert secret[-20:] not in listed + server.log()


def test_revoking_the_last_key_opens_nothing_until_the_operator_unlocks(database_url):
    with Server(database_url) as server:
        [secret] = make_keys(server, ("classify", None))
        assert "Revoke them first" in run_cli(database_url, "keys", "unlock").stderr
        assert "keys unlock" in run_cli(database_url, "keys", "revoke", secret).stderr
        for key in (secret, ""):
            assert_problem(server.client("default", key).get("/classes"), 401, "keys unlock")
        assert run_cli(database_url, "keys", "unlock").returncode == 0
        server.client("default").ok("GET", "/classes")


def test_a_project_that_is_made_again_inherits_no_key_and_no_revision(locked):
    admin = locked.client()
    [secret] = make_keys(locked, ("write", admin.project))
    member = locked.client(admin.project, secret)
    member.teach({"greet": ["hello"]})  # a key may be older than its project
    admin.ok("DELETE", f"/projects/{admin.project}")
    admin.ok("POST", "/classes", {"name": "other"}, if_revision=0)
    assert_problem(member.get("/classes"), 401)
    for revision in (1, 2):
        assert_problem(admin.delete("/classes/other", params={"if_revision": revision}), 412)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test"},
        {"Host": "[::1"},
        {"Origin": "https://example.test"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_with_no_key_a_foreign_host_or_origin_is_refused(client, locked, headers):
    assert_problem(client.get("/health", headers=headers), 403, *headers, "INTENTLY_API_KEY")
    assert locked.client().get("/projects", headers=headers).status_code == 200


def test_with_no_key_the_servers_own_pages_are_let_in(server, client):
    for host in (f"localhost:{server.port}", f"[::1]:{server.port}"):
        assert client.get("/projects", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200
