import json
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from intently.process import logs
from tests.support.server import Server, eventually

KEY = "a-key-that-must-stay-secret"
CLASSES = {"card_lost": ["I lost my card", "my card is gone"], "hours": ["when do you open", "opening hours"]}


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('watched')}/intently.db"
    with Server(url, api_key=KEY) as server:
        yield server


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(one.name, *sorted(one.labels.values())): one.value for f in families for one in f.samples}


def lines_of(server, request_id):
    def find():
        lines = [json.loads(line) for line in server.log().splitlines() if line.startswith("{")]
        lines = [line for line in lines if line.get("request_id") == request_id]
        return lines if any(line["message"] == "request" for line in lines) else None

    return eventually(find)


def test_metrics_count_requests_stages_and_abstentions(watched):
    client = watched.client()
    client.teach(CLASSES)
    client.classify("hello")
    before = scrape(client)
    client.classify("I lost my card")
    client.classify_all(["hello", "I did not lose my card"], threshold=1)
    client.get("/classes/no such class")
    client.request("PROPFIND", "/no/such/route")
    after = scrape(client)

    def rise(*key):
        return after.get(key, 0) - before.get(key, 0)

    assert rise("intently_requests_total", "/classify", "200", "POST") == 1
    assert rise("intently_requests_total", "/classes/{name}", "404", "GET") == 1
    assert rise("intently_requests_total", "404", "other", "unmatched") == 1
    assert rise("intently_answers_total", "match") == 1
    assert rise("intently_answers_total", "ambiguous") + rise("intently_answers_total", "out_of_scope") == 2
    for stage in ("encode", "retrieve", "prior", "matcher", "decide"):
        assert rise("intently_stage_seconds_count", stage) == 3
        assert rise("intently_stage_seconds_sum", stage) > 0
    assert rise("intently_stage_seconds_count", "queue") == 2
    assert before["intently_stage_seconds_count", "load"] >= 1
    assert (after["intently_waiting_texts",], after["intently_database_up",]) == (0, 1)
    assert after["intently_jobs", "queued"] == 0
    client.ok("POST", "/admin/retrain", {})
    assert scrape(client)["intently_jobs", "queued"] == 1


def test_a_request_is_logged_under_its_id(watched):
    client = watched.client()
    answer = client.get("/classes", headers={"X-Request-ID": "trace-17"})
    assert answer.headers["x-request-id"] == "trace-17"
    [line] = lines_of(watched, "trace-17")
    expected = {"method": "GET", "route": "/classes", "status": 404, "project": client.project}
    assert line.items() >= expected.items()

    refused = watched.client(key="wrong").get("/classes", headers={"X-Request-ID": 'a "b"'})
    assert refused.headers["x-request-id"].isalnum()
    assert lines_of(watched, refused.headers["x-request-id"])[0]["status"] == 401


def test_the_log_holds_no_text_and_no_key(watched):
    client = watched.client()
    client.teach({"private name": ["private example"]})
    client.classify("private query")
    client.get("/classes/private name")
    client.get("/examples", params={"q": "private search"})
    last = watched.client(key="").post("/model/parse", params={"token": KEY}, json={"text": "private parse"})
    lines_of(watched, last.headers["x-request-id"])
    assert "private" not in watched.log()
    assert KEY not in watched.log()


def test_workers_share_their_counts_and_can_log_texts(tmp_path):
    with Server(f"sqlite:///{tmp_path}/intently.db", "--workers", 2, log_texts=True) as server:
        eventually(lambda: server.log().count("Application startup complete") == 2)
        server.client("shared").teach(CLASSES)
        clients = [server.client("shared") for _ in range(8)]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda client: [client.classify("I lost my card") for _ in range(5)], clients))
        assert [scrape(client)["intently_answers_total", "match"] for client in clients] == [40] * 8

        answer = clients[0].post("/classify", json={"text": 'two\n"lines"'})
        assert lines_of(server, answer.headers["x-request-id"])[0]["text"] == 'two\n"lines"'


@pytest.mark.parametrize("formatter", [logs._JsonFormatter(), logs._TextFormatter()])
def test_a_field_cannot_forge_a_line(formatter):
    record = logging.makeLogRecord({"msg": "query", "levelname": "INFO", "fields": {"text": "a\nb\x1b[2J"}})
    assert formatter.format(record).isprintable()
