import json

import pytest

from tests.support.bank import BANK, PARAPHRASES
from tests.support.databases import OF_PROJECT, run_sql
from tests.support.piles import PILE, PIZZAS, TAXIS, WEATHER
from tests.support.server import Server, assert_problem, eventually


def listed(client, **params):
    return {one["text"]: one for one in client.ok("GET", "/queries", **params)["items"]}


def test_an_upload_counts_repeats_reports_blanks_and_makes_the_project(client):
    report = client.ok("POST", "/queries", {"texts": ["hello", " hello ", "", "card 4111 1111 1111 1111"]})
    assert [report[name] for name in ("received", "added", "repeats", "redacted", "skipped_total")] == [
        3,
        2,
        1,
        1,
        1,
    ]
    table = "\ufeffid;message\r\n1;hello\r\n2;bye, then\r\n".encode()
    lines = client.post("/queries", files={"file": table}, params={"progress": True}).text.splitlines()
    assert json.loads(lines[-1])["report"]["total"] == 3
    assert {text: one["count"] for text, one in listed(client).items()} == {
        "hello": 3,
        "card [card]": 1,
        "bye, then": 1,
    }
    assert client.ok("GET", "/review")["queries"] == 3
    client.ok("DELETE", "/queries")
    assert listed(client) == {}


def test_a_bad_or_large_pile_stores_nothing(shared_server, backend):
    client = shared_server(backend, max_queries=3).client()
    assert_problem(client.post("/queries", json={"texts": list("abcd")}), 422, "3")
    assert_problem(client.post("/queries", json={"texts": ["fine", "a\0b"]}), 422, "NUL")
    assert_problem(client.get("/queries"), 404)
    client.ok("POST", "/queries", {"texts": ["a", "b"]})
    assert_problem(client.post("/queries", json={"texts": ["c", "d"]}), 422, "INTENTLY_MAX_QUERIES")
    assert len(listed(client)) == 2


def test_uploaded_queries_do_not_expire(server, bank):
    bank.ok("PATCH", f"/projects/{bank.project}", {"log_queries": True})
    bank.ok("POST", "/queries", {"texts": ["uploaded"]})
    bank.classify("logged", threshold=1)
    assert len(listed(bank)) == 2
    aged = f"UPDATE logged_queries SET last_seen = '2001-01-01 00:00:00' WHERE {OF_PROJECT}"
    run_sql(server.database_url, aged, name=bank.project)
    assert list(listed(bank)) == ["uploaded"]


def test_intents_are_found_and_named_in_an_empty_project(client):
    client.ok("POST", "/queries", {"texts": PILE})
    for body in ({}, {"groups": 3}):
        groups = client.ok("POST", "/discover", body)["groups"]
        assert [{one["text"] for one in group["queries"]} for group in groups] == [
            set(PIZZAS),
            set(TAXIS),
            set(WEATHER),
        ]
    assert all(
        word in group["name"] for word, group in zip(["pizza", "taxi", "weather"], groups, strict=True)
    )
    assert [
        (len(one["queries"]), one["size"]) for one in client.ok("POST", "/discover", limit=1)["groups"]
    ] == [(1, 8), (1, 7), (1, 6)]
    assert len(client.ok("POST", "/discover", {"groups": 2000})["groups"]) <= len(PILE)


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_a_tiny_pile_is_no_error(bank, count):
    if count:
        bank.ok("POST", "/queries", {"texts": PIZZAS[:count]})
    assert sum(group["size"] for group in bank.ok("POST", "/discover")["groups"]) == count
    assert len(bank.ok("GET", "/review/next")["items"]) == count


def test_a_group_that_is_really_a_class_says_so(client):
    client.ok("POST", "/queries", {"texts": PILE})
    client.teach(BANK | {"cab": ["I want a taxi", "send a cab", "reserve a taxi for me"]})
    assert [one["nearest_class"] for one in client.ok("POST", "/discover")["groups"]] == [None, "cab", None]


def test_the_next_queries_are_unsure_and_varied(bank):
    bank.ok("POST", "/queries", {"texts": [*PARAPHRASES, *PILE]})
    items = bank.ok("GET", "/review/next", limit=3)["items"]
    assert [sum(one["text"] in kind for one in items) for kind in (PIZZAS, TAXIS, WEATHER)] == [1, 1, 1]
    assert len(items[0]["ranking"]) == len(BANK)


def test_a_sample_of_confident_answers_is_logged(bank):
    bank.ok("PATCH", f"/projects/{bank.project}", {"log_queries": True})
    bank.classify("I have lost my card")
    bank.ok("PATCH", f"/projects/{bank.project}", {"log_sample": 1})
    bank.classify("I lost my card, mail me at ada@example.com")
    assert list(listed(bank)) == ["I lost my card, mail me at [email]"]
    assert bank.ok("GET", "/review")["items"][0]["guess"] == "card_lost"


def test_feedback_counts_on_any_replica_and_waits_in_the_inbox(database_url):
    with Server(database_url) as server, Server(database_url) as replica:
        client = server.client()
        other = replica.client(client.project)
        client.teach(BANK)
        texts = [*list(PARAPHRASES)[:2], "sing me a song"]
        right, wrong, refused = client.ok("POST", "/classify/batch", {"texts": texts})["results"]
        assert other.ok("POST", "/feedback", {"id": right["id"], "label": "card_lost"}) == {
            "given": "card_lost",
            "correct": True,
            "in_inbox": False,
        }
        for label in ("balance", "opening_hours"):  # the later replaces the earlier
            other.ok("POST", "/feedback", {"id": wrong["id"], "label": label})
        other.ok("POST", "/feedback", {"id": refused["id"], "text": "sing me a song", "label": "music"})
        eventually(lambda: other.ok("GET", "/stats")["queries"] == 3)
        stats = other.ok("GET", "/stats", days=2)
        assert (stats["answered"], stats["refused"], stats["feedback"], stats["precision"]) == (
            2 / 3,
            1 / 3,
            3,
            0.5,
        )
        by_class = {one["label"]: one["precision"] for one in stats["classes"]}
        assert (by_class["card_lost"], by_class["balance"], len(stats["days"])) == (1, 0, 2)
        assert "song" not in json.dumps(stats)
        assert client.ok("GET", "/examples")["total"] == 20

        client.ok("PATCH", f"/projects/{client.project}", {"log_queries": True})
        answer = client.ok("POST", "/classify", {"text": "a pizza please"})
        other.ok("POST", "/feedback", {"id": answer["id"], "label": None})
        said = {one["text"]: one["feedback"] for one in client.ok("GET", "/review/next")["items"]}
        assert said == {"sing me a song": {"label": "music"}, "a pizza please": {"label": None}}
        assert_problem(other.post("/feedback", json={"id": "nonsense", "label": None}), 422, "id")
        assert_problem(
            server.client("default").post("/feedback", json={"id": right["id"], "label": None}),
            422,
            "project",
        )
