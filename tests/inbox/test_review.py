import asyncio
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from intently.inbox.grouping import group
from intently.inbox.query_log import QueryLog
from intently.schemas.common import Target, Window
from intently.schemas.projects import ProjectPatch
from intently.schemas.review import ReviewDecision
from intently.store.query_log import queries
from intently_models.engine import Options
from tests.support.bank import BANK
from tests.support.databases import run_sql
from tests.support.server import assert_problem, eventually
from tests.support.services import store

PIZZA = ["order a large pizza", "I want to order a pizza", "order me a cheese pizza", "can I order pizza"]
WEATHER = ["will it rain in Paris", "is it going to rain or snow"]


@pytest.fixture
def inbox(bank):
    bank.ok("PATCH", f"/projects/{bank.project}", {"log_queries": True})
    bank.classify_all([*WEATHER, *PIZZA, PIZZA[0], "I lost my card"])
    return bank.ok("GET", "/review")["items"]


@pytest.fixture
def logging_service(service):
    store(service, BANK)
    service.projects.patch(Target(), ProjectPatch(log_queries=True, log_retention_days=2))
    return service


def ask(service, texts):
    asyncio.run(service.queries.classify("default", texts, Options()))


def logged(service):
    with service.database.read() as connection:
        return {row.text: row for row in connection.execute(queries.select())}


def test_nothing_is_logged_until_it_is_turned_on_nor_by_an_evaluation(bank):
    bank.classify_all(PIZZA)
    assert bank.ok("GET", "/review") == {"items": [], "total": 0, "queries": 0, "log_queries": False}
    bank.ok("PATCH", f"/projects/{bank.project}", {"log_queries": True})
    bank.ok("POST", "/evaluate", {"examples": [{"text": PIZZA[0], "label": None}]})
    assert bank.ok("GET", "/review")["queries"] == 0


def test_a_missing_intent_is_the_largest_group(bank, inbox):
    assert [{query["text"] for query in one["queries"]} for one in inbox] == [set(PIZZA), set(WEATHER)]
    assert (inbox[0]["size"], inbox[0]["count"]) == (4, 5) and "pizza" in inbox[0]["keywords"]
    bank.ok("POST", "/model/parse", {"text": WEATHER[0]})
    [found] = bank.ok("GET", "/review", q="RAIN")["items"]
    assert (found["count"], set(found["ids"])) == (3, set(inbox[1]["ids"]))


def test_one_call_makes_a_group_a_class(bank, inbox):
    ids = inbox[0]["ids"]
    decision = {"ids": ids, "label": "pizza", "edits": [{"id": ids[0], "text": "one margherita"}]}
    done = bank.ok("POST", "/review", decision)
    assert (done["class_created"], done["removed"], done["examples"][0]["text"]) == (
        True,
        4,
        "one margherita",
    )
    assert bank.classify("please order a pizza for me", threshold=0)["label"] == "pizza"
    assert not set(ids) & {key for one in bank.ok("GET", "/review")["items"] for key in one["ids"]}
    assert_problem(bank.post("/review", json=decision), 404, "not in the log")


def test_queries_leave_as_out_of_scope_by_deletion_or_as_examples_stored_otherwise(bank, inbox):
    bank.ok("POST", "/review", {"ids": inbox[1]["ids"], "label": None})
    assert {one["text"] for one in bank.ok("GET", "/examples", out_of_scope=True)["items"]} == set(WEATHER)
    assert bank.ok("POST", "/review", {"ids": inbox[0]["ids"][1:], "delete": True})["removed"] == 3
    bank.ok("POST", "/examples", {"label": "balance", "texts": [inbox[0]["text"]]})
    assert bank.ok("GET", "/review")["total"] == 0


def test_a_decision_must_be_clear_and_the_projects_own(server, bank, inbox):
    ids, other = inbox[0]["ids"], server.client()
    for body in ({}, {"label": "a", "delete": True}, {"label": "a", "edits": [{"id": 0, "text": "a"}]}):
        assert_problem(bank.post("/review", json={"ids": ids, **body}), 422)
    other.teach({"a": ["a"]})
    assert_problem(other.post("/review", json={"ids": ids, "delete": True}), 404)
    assert_problem(bank.post("/review", json={"ids": ids, "delete": True}, params={"if_revision": 0}), 412)
    assert bank.ok("GET", "/review")["items"] == inbox


def test_a_query_does_not_wait_for_the_log(logging_service):
    service = logging_service
    service.start()
    ask(service, ["I lost my card"])
    with service.database.write():
        ask(service, PIZZA)
    eventually(lambda: logged(service).keys() == set(PIZZA))


def test_queries_expire(logging_service):
    service = logging_service
    ask(service, WEATHER)
    service.query_log.flush()
    with service.database.write() as connection:
        for text, days in zip(WEATHER, (2.1, 1.9), strict=True):
            seen = datetime.now(UTC) - timedelta(days=days)
            connection.execute(queries.update().where(queries.c.text == text).values(last_seen=seen))
    assert service.review.groups("default", "", Window()).value.queries == 1
    service.query_log.expire()
    assert list(logged(service)) == WEATHER[1:]


def test_a_full_log_drops_what_was_asked_longest_ago(logging_service):
    service = logging_service
    log = QueryLog(service.database, kept=3)
    service.queries.observers = [log.observe]
    for text in [*PIZZA[:3], PIZZA[0], PIZZA[3]]:
        ask(service, [text])
        log.flush()
    assert {text: row.times for text, row in logged(service).items()} == {
        PIZZA[0]: 2,
        PIZZA[2]: 1,
        PIZZA[3]: 1,
    }


def test_the_log_follows_a_model_switch_and_goes_with_its_project(logging_service, other_model):
    service = logging_service
    ask(service, PIZZA)
    model = service.models.load(service.models.store(other_model))
    service.switch.activate(Target(), model)
    assert service.review.groups("default", "", Window()).value.total == 1
    assert {row.model_id for row in logged(service).values()} == {model.id}
    ask(service, WEATHER)
    service.projects.delete(Target())
    service.query_log.flush()
    assert logged(service) == {}


@pytest.mark.parametrize("seed", range(3))
def test_the_groups_are_those_of_average_linkage(seed):
    chance = np.random.default_rng(seed)
    vectors = chance.normal(size=(30, 16))[chance.integers(30, size=700)] + chance.normal(size=(700, 16))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    places = fcluster(linkage(vectors, "average", "cosine"), 0.5, "distance")
    expected = [np.flatnonzero(places == place).tolist() for place in set(places)]
    assert sorted(map(sorted, group(vectors, 0.5, tie=0))) == sorted(expected)


def test_a_crowd_of_equal_vectors_is_one_group():
    assert [len(rows) for rows in group(np.full((1500, 4), 0.5, np.float32), 0.5)] == [1500]


def test_a_labelled_query_expires_as_a_logged_one_and_its_hashes_go_with_its_last_copy(logging_service):
    service, url = logging_service, logging_service.settings.database_url

    def left():
        service.query_log.expire()
        return [
            bool(run_sql(url, f"SELECT 1 FROM {table}")) for table in ("labelled_queries", "masked_values")
        ]

    service.projects.patch(Target(), ProjectPatch(log_sample=1))
    ask(service, ["a pizza for ada@example.org"])
    service.query_log.flush()
    assert left() == [False, True]
    service.review.decide(
        Target(), ReviewDecision(ids=[logged(service)["a pizza for [email]"].id], label="pizza")
    )
    assert left() == [True, True]
    run_sql(url, "UPDATE labelled_queries SET last_seen = '2001-01-01 00:00:00'")
    service.classes.delete(Target(), "pizza")
    assert left() == [False, True]
    service.projects.patch(Target(), ProjectPatch(history_days=0))
    assert left() == [False, False]
