import json
import socket
from pathlib import Path

import pytest

from intently.formats import WRITERS, pack_path
from tests.support.bank import BANK
from tests.support.server import assert_problem

FIXTURES = Path(__file__).parents[1] / "formats" / "fixtures"
CSV = (
    b"text,label\nwhat is my balance,balance\nam I overdrawn,balance\nsend money to Ann,transfer\nno label,\n"
)


def imported(client, content, **options):
    response = client.post("/import", content=content, params=options)
    assert response.status_code == 200, response.text
    assert int(response.headers["X-Revision"]) == response.json()["revision"]
    return response.json()


def held(client):
    return {(one["label"], one["text"]) for one in client.ok("GET", "/examples", limit=1000)["items"]}


def test_a_merge_only_adds_and_the_next_query_sees_it(bank):
    before = held(bank)
    report = imported(bank, CSV)
    assert [report[name] for name in ("classes", "examples", "added", "removed")] == [2, 3, 2, 0]
    assert [entry["where"] for entry in report["skipped"]] == ["line 5"]
    assert held(bank) - before == {("balance", "am I overdrawn"), ("transfer", "send money to Ann")}
    assert bank.classify("send money to Ann")["label"] == "transfer"
    assert imported(bank, CSV)["added"] == 0


def test_a_dry_run_shows_what_a_replacement_then_does(bank):
    bank.ok("PATCH", "/classes/balance", {"description": "Money left", "metadata": {"queue": 1}})
    bank.ok("POST", "/examples", {"label": None, "texts": ["tell me a joke"]})
    before = held(bank)
    preview = imported(bank, CSV, mode="replace", dry_run=True)
    assert held(bank) == before
    assert {one["name"]: (one["change"], one["added"], one["removed"]) for one in preview["changes"]} == {
        **dict.fromkeys(BANK, ("removed", 0, 5)),
        "balance": ("changed", 1, 4),
        "transfer": ("added", 1, 0),
        None: ("changed", 0, 1),
    }

    report = imported(bank, CSV, mode="replace", if_revision=preview["revision"])
    assert report == preview | {"dry_run": False, "revision": preview["revision"] + 1}
    assert (len(held(bank)), report["removed"]) == (3, 20)
    balance = bank.ok("GET", "/classes/balance")
    assert (balance["description"], balance["metadata"]) == ("Money left", {"queue": 1})
    assert_problem(bank.post("/import", content=CSV, params={"if_revision": preview["revision"]}), 412)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (CSV + b"one,too,many\n", {}, "line 6"),
        (CSV + b"one,too,many\n", {"progress": True}, "line 6"),
        (b"", {}, "empty"),
        (CSV, {"dryrun": True}, "dryrun"),
        (CSV, {"format": "pdf"}, "format"),
        (CSV, {"encoding": "\0"}, "encoding"),
    ],
)
def test_a_refused_import_does_not_even_create_the_project(client, content, options, words):
    assert_problem(client.post("/import", content=content, params=options), 422, words)
    assert client.get("/classes").status_code == 404


def test_a_form_carries_the_file_and_its_options(client):
    file = {"file": ("mine.csv", "frage;thema\ngrüß dich;hallo\n".encode("cp1252"))}
    options = {"text_column": "frage", "label_column": "thema", "encoding": "cp1252"}
    assert client.post("/import", files=file, data=options | {"dry_run": "true"}).json()["added"] == 1
    assert client.get("/classes").status_code == 404
    assert client.post("/import", files=file, params=options).is_success
    assert held(client) == {("hallo", "grüß dich")}
    assert_problem(client.post("/import", files=file, data={"mod": "replace"}), 422, "mod")
    assert_problem(client.post("/import", files=[("file", CSV), ("file", CSV)]), 422, "2 files")
    assert_problem(client.post("/import", content=CSV, headers={"content-type": "multipart/form-data"}), 400)


@pytest.mark.parametrize("path", sorted(FIXTURES.iterdir()), ids=lambda path: path.name)
def test_every_format_comes_through_the_route(client, path):
    report = imported(client, pack_path(path), language="all")
    assert len(held(client)) == report["added"] == report["examples"] + report["out_of_scope"]
    assert client.ok("GET", "/classes")["total"] == report["classes"] > 0  # a list of tools has no examples


@pytest.mark.parametrize("format", WRITERS)
def test_an_export_imports_as_the_same_project(server, client, format):
    client.teach({"=sum": ["=1+1", 'a "b", c\nd'], "no": ["[a](b)"], "007": []})
    client.ok("POST", "/examples", {"label": None, "texts": ["@you"]})
    response, copy = client.get("/export", params={"format": format}), server.client()
    assert response.headers["content-type"] == WRITERS[format].media_type
    assert response.headers["content-disposition"].endswith(f'{client.project}{WRITERS[format].suffix}"')
    assert imported(copy, response.content)["skipped"] == []
    assert held(copy) == held(client)
    assert [one["name"] for one in copy.ok("GET", "/classes")["items"]] == ["=sum", "no", "007"]


def test_settings_come_only_when_asked_for(server, bank):
    bank.ok("PATCH", f"/projects/{bank.project}", {"threshold": 0.125, "log_queries": True})
    bank.ok("PATCH", "/classes/balance", {"threshold": 0.5, "metadata": [1]})
    export, copy = bank.get("/export", params={"format": "json"}).content, server.client()
    assert "not imported" in imported(copy, export)["warnings"][0]
    assert copy.ok("GET", f"/projects/{copy.project}")["log_queries"] is False
    assert imported(copy, export, settings=True)["settings"]["threshold"] == 0.125
    assert copy.get("/export", params={"format": "json"}).content == export


def test_a_long_import_shows_progress_while_the_project_answers_as_before(bank):
    rows = "".join(f"parcel number {n} has not come,parcel_{n % 7}\n" for n in range(1200))
    revision, events = bank.classify("hello")["revision"], []
    with bank.stream("POST", "/import", content="text,label\n" + rows, params={"progress": True}) as response:
        for line in response.iter_lines():
            events.append(json.loads(line))
            if len(events) == 1:
                assert bank.classify("I lost my card")["revision"] == revision
    assert [one["done"] for one in events] == sorted(one["done"] for one in events)
    assert events[0]["stage"] == "encoding"
    assert (events[-1]["stage"], events[-1]["report"]["added"]) == ("done", 1200)
    assert events[-1]["done"] == events[-1]["total"] >= 1200


def test_an_import_that_fails_on_the_way_says_so_in_its_last_line(bank):
    rows = "text,label\n" + "".join(f"where is order {n},order\n" for n in range(1200))
    options = {"progress": True, "if_revision": bank.classify("hello")["revision"]}
    with bank.stream("POST", "/import", content=rows, params=options) as response:
        bank.ok("DELETE", "/classes/balance")
        last = json.loads(list(response.iter_lines())[-1])
    assert (last["stage"], last["error"]["status"]) == ("failed", 412)
    assert bank.get("/classes/order").status_code == 404


@pytest.mark.parametrize("kind", ["text/csv", "multipart/form-data; boundary=x"])
def test_too_large_a_file_is_refused_before_it_is_sent(server, kind):
    head = f"POST /import HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(head.encode() + b"Content-Length: 60000000\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
