from copy import deepcopy
from functools import partial
from random import Random

from tests.faults.curator import Curator
from tests.faults.reference import NAMES, TEXTS, Author
from tests.support.databases import back_up
from tests.support.server import Server, without_id
from tests.support.services import answers, new_service
from tests.support.training import LONG

OPERATIONS, RESTART_EVERY = (5000, 1000) if LONG else (160, 80)
BACK_UP_EVERY, RESTORE_AFTER = 40, 12


def assert_answers_as_rebuilt(client, service, random):
    project, contents = service.projects.contents(client.project)
    rebuilt = service.indexes.build(project, contents, service.models.of(project))
    texts = [random.choice(TEXTS), " ".join(random.sample(TEXTS, 2))]
    options = {
        "retriever": random.choice(["faiss", "bm25", "hybrid"]),
        "candidates": random.choice([None, NAMES[::2]]),
        "top_k": 10,
        "explain": True,
    }
    expected = [
        answer.model_dump(mode="json") for answer in answers(service, texts, index=rebuilt, **options)
    ]
    assert client.classify_all(texts, **options) == list(map(without_id, expected))


def go_back(restore, authors, saved, other, random):
    """Other writes then take the lost ones' revisions and ids, before any index has looked."""

    def compare():
        for author in authors:
            author.check()
            author.check_answer()
            if author.expected:
                assert_answers_as_rebuilt(author.client, other, random)

    compare()
    restore()
    for author, (expected, deleted_at) in zip(authors, saved, strict=True):
        reached, author.expected = author.expected.revision if author.expected else 0, expected
        author.deleted_at = deleted_at
        reached += random.randrange(2)
        while author.expected is None or author.expected.revision < reached:
            author.write(Author.put, Author.add_examples)
    compare()


def test_random_operations_never_differ_from_the_reference(database_url, tiny_settings, store_models):
    models, random, comparisons = store_models(database_url), Random(0), 0
    with Server(database_url, **tiny_settings) as server, new_service(database_url, **tiny_settings) as other:
        authors = [Author(server.client(name), models, name) for name in ("default", "second")]
        for number in range(1, OPERATIONS + 1):
            author = random.choice(authors)
            author.write()
            if LONG or number % 5 == 0:
                author.check()
            if random.random() < 0.3:  # so the index often has several revisions to catch up on
                author.check_answer()
                if author.expected:
                    assert_answers_as_rebuilt(author.client, other, random)
                    comparisons += 1
            if number % BACK_UP_EVERY == 1:
                restore = back_up(database_url)
                saved = [(deepcopy(one.expected), one.deleted_at) for one in authors]
            if number % BACK_UP_EVERY == RESTORE_AFTER:
                go_back(restore, authors, saved, other, random)
            if number % RESTART_EVERY == 0 and number < OPERATIONS:
                server.stop()
                server.start()
    acknowledged = sum(author.acknowledged for author in authors)
    print(f"{OPERATIONS} operations, {acknowledged} of them accepted; {comparisons} rebuilt indexes compared")
    assert OPERATIONS / 2 < acknowledged < OPERATIONS


def test_labellings_undos_promotions_and_erasures_do_what_their_dry_runs_say(
    database_url, tiny_settings, store_models
):
    models, random = store_models(database_url), Random(0)
    with Server(database_url, **tiny_settings) as server:
        curators = [Curator(server.client(name), models, name) for name in ("staging", "live")]
        for _ in range(1500 if LONG else 200):
            first, second = random.sample(curators, 2)
            operations = [first.edit, first.label, first.undo, partial(first.promote, second), first.erase]
            random.choices(operations, weights=[5, 3, 5, 1, 1])[0]()
            first.check()
    done = curators[0].done + curators[1].done
    print(dict(done))
    assert len(done) == 3 and min(done.values()) >= 10
