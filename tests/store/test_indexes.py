import asyncio
import random
from contextlib import suppress

import pytest

from intently.errors import Conflict, NotFound
from intently.quality.leave_one_out import LeaveOneOut
from intently.schemas.classes import ClassContent, ClassPatch, ExamplePatch, NewExamples
from intently.schemas.common import Target, Window
from intently_models.engine import Options
from tests.support.bank import BANK, PARAPHRASES
from tests.support.databases import back_up
from tests.support.server import eventually
from tests.support.services import answers, new_service, store

TEXTS = [*(text for texts in BANK.values() for text in texts), "🙏", "😡", "balance"]
NAMES = [*BANK, *(f"intent_{n}" for n in range(14))]


def change_something(service, rng):
    name, texts = rng.choice(NAMES), rng.sample(TEXTS, rng.randint(1, 4))
    label = rng.choice([name, name, None])
    ids = [item.id for item in service.examples.search("default", Window(), None, None, "").value.items] or [
        0
    ]
    operations = [
        lambda: store(service, {rng.choice(NAMES): [], name: texts}, texts[:1]),
        lambda: service.classes.put(Target(), name, ClassContent(examples=texts[1:])),
        lambda: service.classes.patch(
            Target(), name, ClassPatch(name=rng.choice(NAMES), description=texts[0])
        ),
        lambda: service.classes.delete(Target(), name),
        lambda: service.examples.add(Target(), NewExamples(label=label, texts=texts)),
        lambda: service.examples.patch(Target(), rng.choice(ids), ExamplePatch(label=label, text=texts[0])),
        lambda: service.examples.delete(Target(), rng.choice(ids)),
    ]
    with suppress(NotFound, Conflict):
        rng.choice(operations)()


def test_an_updated_index_answers_as_a_rebuilt_one(service):
    rng = random.Random(1)
    store(service, {name: rng.sample(TEXTS, 2) for name in NAMES})
    first = service.indexes.current("default").index
    for _ in range(25):
        for _ in range(rng.randint(1, 6)):
            change_something(service, rng)
        project, contents = service.projects.contents("default")
        rebuilt = service.indexes.build(project, contents, service.models.default)
        texts = rng.sample([*TEXTS, *PARAPHRASES], 2)
        for retriever in ("faiss", "bm25", "hybrid"):
            options = {"retriever": retriever, "top_k": 10, "candidates": rng.choice([None, NAMES[::2]])}
            assert answers(service, texts, **options) == answers(service, texts, index=rebuilt, **options)
        listed = service.classes.search("default", "", Window()).value
        assert [item.example_count for item in listed.items] == [len(c.examples) for c in contents.classes]
        assert project.class_count == listed.total
    assert service.indexes.current("default").index is first


@pytest.mark.parametrize("writes_since", [0, 1, 2])
def test_an_index_follows_a_database_that_went_back(service, database_url, writes_since):
    store(service, BANK)
    restore = back_up(database_url)
    store(service, {"lost": ["a class that the backup lacks"]})
    assert answers(service, ["a class that the backup lacks"])[0].label == "lost"
    restore()
    for number in range(writes_since):
        store(service, {}, [f"chit-chat {number}"])
    result = asyncio.run(service.queries.classify("default", ["a class that the backup lacks"], Options()))
    assert "lost" not in [one.label for one in result.value[0].ranking]
    assert len(service.indexes.current("default").index.out_of_scope) == writes_since


def test_a_write_touches_only_its_class_and_bm25_waits_to_be_asked(service):
    store(service, BANK)
    index = service.indexes.current("default").index
    before = dict(index.classes)
    store(service, {"balance": ["am I rich"]})
    assert answers(service, ["am I rich"])[0].label == "balance"
    assert [c.stored.name for key, c in index.classes.items() if c is not before[key]] == ["balance"]
    assert index.lexical is None


def test_leaving_examples_out_equals_deleting_them(service):
    store(service, BANK | {"intent_1": ["only one"]}, ["tell me a joke"])
    texts = ["I lost my card", "only one", "tell me a joke"]
    items = service.examples.search("default", Window(), None, None, "").value.items
    ids = [item.id for item in items if item.text in texts]
    whole = answers(service, texts, explain=True)
    without = answers(
        service, texts, index=service.indexes.current("default").index.without(ids), explain=True
    )
    assert answers(service, texts, explain=True) == whole != without
    for example_id in ids:
        service.examples.delete(Target(), example_id)
    assert [a.ranking for a in answers(service, texts, explain=True)] == [a.ranking for a in without]


def test_a_project_that_keeps_only_its_centres_answers_alike(service, monkeypatch):
    def ask(index):
        options = [{"retriever": "hybrid"}, {"candidates": ["balance", "intent_1"]}]
        found = [answers(service, TEXTS[::5], index=index, explain=True, **own) for own in options]
        return found, LeaveOneOut(index, 10).typicality

    store(service, BANK | {"intent_1": ["only one"], "intent_2": TEXTS}, ["tell me a joke"])
    usual = service.indexes.current("default").index
    ids = [next(iter(entry.stored.examples)) for entry in usual.classes.values()][1:]
    expected = ask(usual), ask(usual.without(ids))
    service.indexes.forget("default")
    monkeypatch.setattr("intently_models.engine.index._MANY_CLASSES", 2)
    index = service.indexes.current("default").index
    assert index.classes[index.ids_by_name["balance"]].kept_vectors is None
    assert (ask(index), ask(index.without(ids))) == expected

    service.classes.patch(Target(), "intent_1", ClassPatch(description="a lone class"))
    store(service, {"balance": ["am I rich"]})
    followed = ask(service.indexes.current("default").index)
    monkeypatch.undo()
    service.indexes.forget("default")
    assert followed == ask(service.indexes.current("default").index) != expected[0]


def test_an_idle_project_leaves_memory_with_its_model_and_comes_back(database_url, tiny_settings, variants):
    with new_service(database_url, idle_seconds=0.01, **tiny_settings) as service:
        store(service, BANK, project="idle")
        service.switch.activate(Target("idle"), service.models.load(service.models.store(variants[0])))
        before = answers(service, list(PARAPHRASES), "idle")
        assert len(service.models.loaded_fingerprints()) == 2 and service.encodings.cache.nbytes
        service.start()
        eventually(
            lambda: len(service.models.loaded_fingerprints()) == 1 and not service.encodings.cache.nbytes
        )
        assert answers(service, list(PARAPHRASES), "idle") == before


def test_observers_see_each_query_and_cannot_fail_it(service):
    store(service, BANK)
    seen = []
    service.queries.observers += [lambda served: 1 / 0, seen.append]
    result = asyncio.run(service.queries.classify("default", TEXTS, Options()))
    [served] = seen
    assert [(one.text, one.answer) for one in served.outcomes] == list(zip(TEXTS, result.value, strict=True))
    assert {"encode", "retrieve", "prior"} <= served.outcomes[0].seconds.keys()
