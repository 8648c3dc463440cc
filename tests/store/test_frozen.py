import pytest
import sqlalchemy as sa

from intently.errors import Unavailable
from intently.store.migrate import open_database
from intently.store.postgres import SILENT_SECONDS
from tests.support.bank import BANK
from tests.support.databases import BACKENDS
from tests.support.relay import Relay
from tests.support.server import Server, assert_problem, eventually

pytestmark = pytest.mark.parametrize("backend", [backend for backend in BACKENDS if backend != "sqlite"])


def test_a_frozen_database_is_a_503_and_thaws(database_url):
    with Relay(database_url) as relay, Server(relay.url) as server:
        client = server.client()
        client.teach(BANK)
        before = client.classify("I lost my card")
        relay.flowing.clear()
        client.timeout = 15  # it would never answer
        assert_problem(client.post("/classify", json={"text": "I lost my card"}), 503, "does not answer")
        assert_problem(client.post("/classes", json={"name": "new"}), 503)
        relay.flowing.set()
        eventually(lambda: client.get("/classes").is_success)
        assert client.classify("I lost my card") == before


def test_a_transaction_outlasts_a_slow_statement_but_not_a_freeze(database_url):
    with Relay(database_url) as relay:
        database = open_database(relay.url)
        with database.write() as connection:
            connection.execute(sa.select(sa.func.pg_sleep(SILENT_SECONDS + 0.5)))
        with pytest.raises(Unavailable), database.write() as connection:
            relay.flowing.clear()
            connection.execute(sa.select(1))
        database.close()
