"""Requests that meet on one class or one project."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from intently.schemas.common import Target
from tests.support.databases import BACKENDS, run_sql
from tests.support.services import new_service, store
from tests.support.training import LONG

WRITERS = 24  # more than there are threads or connections for
ROUNDS = 100 if LONG else 3


def together(work, count=WRITERS):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def while_running(change, observe):
    """Two threads call `observe` for as long as `change` runs. Returns all that they saw."""
    done = threading.Event()

    def keep_observing():
        return [observe() for _ in iter(done.is_set, True)]

    with ThreadPoolExecutor(2) as pool:
        observers = [pool.submit(keep_observing) for _ in range(2)]
        try:
            change()
        finally:
            done.set()
    return [task.result() for task in observers]


def test_many_writers_on_one_class_each_get_a_revision_and_lose_nothing(client):
    def add(writer):
        bodies = ({"label": "a", "texts": [f"text {writer} {n}", f"shared {n}"]} for n in range(ROUNDS))
        return [client.ok("POST", "/examples", body) for body in bodies]

    creations = together(lambda _: client.post("/classes", json={"name": "a"}).status_code)
    assert sorted(creations) == [201] + [409] * (WRITERS - 1)
    added = list(itertools.chain(*together(add)))
    assert sorted(one["revision"] for one in added) == list(range(2, 2 + WRITERS * ROUNDS))
    told = {(example["id"], example["text"]) for one in added for example in one["examples"]}
    held = [(example["id"], example["text"]) for example in client.ok("GET", "/classes/a")["examples"]]
    assert sorted(told) == held
    assert client.ok("GET", "/classes")["items"][0]["example_count"] == len(held) == (WRITERS + 1) * ROUNDS


def test_of_writers_that_name_one_revision_one_wins(client):
    for revision in range(ROUNDS):

        def put(writer, params={"if_revision": revision}):  # noqa: B006
            return client.put("/classes/a", json={"examples": [f"by {writer}"]}, params=params).status_code

        statuses = together(put)
        [winner] = [writer for writer, status in enumerate(statuses) if status != 412]
        assert [one["text"] for one in client.ok("GET", "/classes/a")["examples"]] == [f"by {winner}"]


def test_a_class_that_is_deleted_while_it_is_classified_is_there_wholly_or_not_at_all(client):
    client.teach({"music": ["play my song"]})

    def come_and_go():
        for _ in range(10 * ROUNDS):
            client.teach({"food": ["a pizza please", "a salad"]})
            client.ok("DELETE", "/classes/food")

    def ask():
        return client.classify_all(["a pizza please"] * 9, explain=True, retriever="hybrid")

    for batches in while_running(come_and_go, ask):
        for answer in itertools.chain(*batches):
            expected = ["food", "music"] if answer["revision"] % 2 == 0 else ["music"]
            assert [one["label"] for one in answer["ranking"]] == expected
        for earlier, later in itertools.pairwise(batches):
            assert max(one["revision"] for one in earlier) <= min(one["revision"] for one in later)


def test_a_project_that_is_made_again_never_answers_from_its_former_life(client):
    begun = [-1]

    def live_and_die():
        for life in range(10 * ROUNDS):
            client.teach({f"life {life}": ["pizza"]})
            begun.append(life)
            client.ok("DELETE", f"/projects/{client.project}")

    def ask():
        at_least = begun[-1]
        response = client.post("/classify", json={"text": "pizza"})
        if response.status_code != 404:
            [only] = response.json()["ranking"]
            assert int(only["label"].split()[1]) >= at_least
        job = client.post("/admin/retrain")
        assert job.status_code in (202, 404), job.text

    assert all(while_running(live_and_die, ask))
    client.teach({"last": []})
    assert client.ok("GET", "/admin/jobs")["total"] == client.ok("GET", "/examples")["total"] == 0


def test_default_exists_however_many_delete_it(service):
    revisions = together(lambda _: service.projects.delete(Target()).revision)
    assert sorted(revisions) == list(range(1, WRITERS + 1))


@pytest.mark.parametrize("backend", BACKENDS[1:])
def test_writers_take_turns_whatever_isolation_the_database_prefers(database_url, tiny_settings):
    name = sa.make_url(database_url).database
    run_sql(database_url, f"ALTER DATABASE {name} SET default_transaction_isolation = serializable")
    with new_service(database_url, **tiny_settings) as service:
        together(lambda writer: store(service, {"a": [f"text {writer}"]}))
        assert len(service.classes.get("default", "a").value.examples) == WRITERS


def test_the_longest_name_and_text_fit_the_indexes(service):
    """PostgreSQL refuses an index's row past 2,704 bytes, once it has tried to compress it."""
    letters = "".join(chr(0x20000 + n * 7919 % 40_000) for n in range(10_000))
    store(service, {letters[:256]: [letters]}, [letters])
    assert service.classes.get("default", letters[:256]).value.examples[0].text == letters
