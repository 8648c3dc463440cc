"""Deleted and erased text must be nowhere, not even in SQLite's files."""

from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support.bank import BANK
from tests.support.databases import run_sql, table_names
from tests.support.server import Server, eventually

NAME = "Grünwald"


def traces(url):
    """The tables and files that hold the name."""
    found = {
        table
        for table in table_names(url)
        if NAME.lower() in str(run_sql(url, f"SELECT * FROM {table}")).lower()
    }
    if url.startswith("sqlite"):
        database = Path(sa.make_url(url).database)
        files = database.parent.glob(f"{database.name}*")
        found |= {path.name for path in files if NAME[1:].encode() in path.read_bytes()}
    return found


def test_an_erased_text_is_nowhere_and_no_revert_brings_it_back(database_url):
    with Server(database_url) as server, Server(database_url) as replica:
        client = server.client()
        other = replica.client(client.project)
        client.teach(BANK | {"vip": [f"this is Ms {NAME}", f"{NAME} was here", "an important customer"]})
        client.ok(
            "PATCH", "/classes/vip", {"description": f"such as {NAME}", "metadata": {"who": [f"A. {NAME}"]}}
        )
        client.ok("PATCH", f"/projects/{client.project}", {"log_queries": True, "retriever": "hybrid"})
        [example] = client.ok("GET", "/examples", q="was here")["items"]
        client.ok("PATCH", f"/examples/{example['id']}", {"text": "someone was here"})
        client.ok("POST", "/examples", {"label": None, "texts": [f"{NAME} " + "writes at length. " * 600]})
        client.ok("POST", "/queries", {"texts": [f"where is {NAME}", "where is my parcel"]})
        client.classify(f"ring {NAME} tomorrow", threshold=1)
        assert other.classify(f"this is Ms {NAME}")["confidence"] > 0.98

        counts = {"examples": 2, "queries": 2, "classes": 1, "models": [], "warnings": []}
        body = {"containing": NAME.upper()}
        assert client.ok("POST", "/erase", body, dry_run=True).items() >= counts.items()
        assert {"examples", "history_items", "logged_queries", "classes"} <= traces(database_url)
        assert client.ok("POST", "/erase", body).items() >= counts.items()
        assert traces(database_url) == set()
        assert (
            NAME not in str(other.classify("this is Ms Smith", explain=True)) + other.get("/conflicts").text
        )
        assert client.ok("GET", "/classes/vip")["metadata"] == {"who": ["A. [erased]"]}
        assert [one["text"] for one in client.ok("GET", "/queries", q="where")["items"]] == [
            "where is my parcel"
        ]
        for revision in range(5, -1, -1):
            client.ok("POST", "/revert", {"to": revision})
            assert NAME not in client.get("/export", params={"format": "json"}).text
        assert traces(database_url) == set()


def test_a_name_that_holds_it_is_reported(bank):
    bank.teach({f"ask {NAME}": ["put me through"]})
    [warning] = bank.ok("POST", "/erase", {"containing": NAME})["warnings"]
    assert f"ask {NAME}" in warning


@pytest.mark.parametrize("way", ["no history", "history turned off", "project", "queries"])
def test_deleted_text_leaves_the_files_once_nothing_holds_it(tmp_path, way):
    url = f"sqlite:///{tmp_path}/intently.db"
    with Server(url) as server:
        client = server.client()
        settings = f"/projects/{client.project}"
        client.ok("PATCH", settings, {"history_days": 0 if way == "no history" else 90})
        client.teach(BANK)
        if way == "queries":
            client.ok("POST", "/queries", {"texts": [f"where is {NAME}"]})
        else:
            client.teach({"vip": [f"this is Ms {NAME}"]})
        assert traces(url)
        client.ok("DELETE", {"project": settings, "queries": "/queries"}.get(way, "/classes/vip"))
        if way == "history turned off":
            assert "history_items" in traces(url)
            client.ok("PATCH", settings, {"history_days": 0})
        eventually(lambda: not traces(url))
