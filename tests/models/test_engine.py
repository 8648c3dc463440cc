"""What holds for every answer, whatever the model makes of a text."""

from dataclasses import replace
from random import Random
from unittest.mock import patch

import numpy as np
import pytest

from intently_models.artifact.folder import find_model
from intently_models.engine import (
    Contents,
    Engine,
    MemoryEncodings,
    Model,
    Options,
    ProjectIndex,
    ProjectState,
    Query,
    StoredClass,
    Turn,
)
from intently_models.engine.index import SOLVED_TEXTS
from intently_models.engine.retrieval import SUPPORT_TEXTS
from intently_models.runtime import Runtime, prepare
from intently_models.training.grammar import Grammar
from tests.support.bank import BANK, PARAPHRASES
from tests.support.tiny import tiny_task


@pytest.fixture(scope="module")
def default():
    from intently.settings import Settings

    return Runtime(prepare(find_model("fast"), Settings().cache_dir))


def stored(classes, **fields):
    return [
        StoredClass(
            label,
            name,
            examples={1000 * label + place: text for place, text in enumerate(texts)},
            **{field: values[name] for field, values in fields.items() if name in values},
        )
        for label, (name, texts) in enumerate(classes.items())
    ]


def index_of(runtime, classes, **settings):
    contents = Contents(classes if isinstance(classes, list) else stored(classes))
    return ProjectIndex.build(
        Model("test", runtime), MemoryEncodings(runtime), ProjectState(**settings), contents
    )


def ask(index, *queries, **options):
    return [outcome.answer for outcome in Engine().classify(index, Options(**options), queries)]


def made_up_query(random):
    texts = [
        *PARAPHRASES,
        *BANK["balance"],
        "hello",
        "no",
        "🙏",
        "do not block my card",
        "never mind",
        "x" * 500,
    ]
    joints = [" and ", ". ", "\n", "\n> ", ", sorry I mean ", " "]
    text = random.choice(texts) + "".join(
        random.choice(joints) + random.choice(texts) for _ in range(random.randrange(3))
    )
    earlier = tuple(Turn("user", random.choice(texts), place) for place in range(random.choice([0, 0, 2])))
    subject = None if earlier else random.choice([None, None, *texts[:3]])
    return Query(text, subject, earlier, len(earlier) or None, automatic=random.random() < 0.05)


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_fields_of_an_answer_agree(default, multi_label):
    classes = stored(BANK, threshold={"balance": 0.95}, group={"balance": "money", "card_lost": "money"})
    index, random, seen = index_of(default, classes, multi_label=multi_label), Random(0), set()
    for _ in range(150):
        query, threshold = made_up_query(random), random.choice([None, None, 0, 0.2, 0.99])
        [plain], [answer] = (
            ask(index, query, multi=multi, threshold=threshold, top_k=10) for multi in (False, True)
        )
        assert plain == answer.model_copy(update={"intents": None})
        listed = [one.label for one in answer.intents]
        assert answer.label in listed if answer.label else not listed
        assert len(set(listed)) == len(listed) and answer.negated not in listed
        assert answer.label in (None, answer.ranking[0].label)
        assert 0 <= answer.confidence == answer.ranking[0].confidence <= answer.in_scope <= 1
        assert multi_label or sum(one.confidence for one in answer.ranking) <= answer.in_scope + 1e-9
        below = "ambiguous" if answer.in_scope >= 0.5 else "out_of_scope"
        assert answer.reason == ("match" if answer.label else below)
        assert (
            answer.options == [answer.label]
            if answer.label
            else bool(answer.options) == (below == "ambiguous")
        )
        assert (answer.matched_by is None) == query.automatic and not (query.automatic and answer.label)
        text = query.text if answer.turn == query.turn else query.earlier[answer.turn].text
        assert 0 <= answer.span[0] < answer.span[1] <= len(text) if answer.span else query.subject
        seen |= {answer.reason, min(2, len(listed))}
    assert seen == {"match", "ambiguous", "out_of_scope", 0, 1, 2}


@pytest.mark.parametrize("examples", [6, 150])
def test_the_order_of_writes_changes_no_answer(runtime, examples):
    classes, random = stored(tiny_task(examples)), Random(0)
    at_once = index_of(runtime, classes)
    assert (len(at_once.holders) > SOLVED_TEXTS) == (examples == 150)
    stepwise = index_of(runtime, [StoredClass(99, "gone", examples={99_000: "please help"})])
    for own in random.sample(classes, len(classes)):
        texts = random.sample(list(own.examples.values()), len(own.examples))
        first, *rest = ({key: text} for key, text in zip(own.examples, texts, strict=True))
        stepwise.apply(stepwise.project, Contents([replace(own, examples=first)]))
        ask(stepwise, "my parcel")
        stepwise.apply(
            stepwise.project,
            Contents(added_examples={own.id: {k: v for one in rest for k, v in one.items()}}),
        )
    stepwise.apply(stepwise.project, Contents(removed_classes={99}))
    queries = [texts[0] + " now" for texts in tiny_task(seed=9).values()]
    assert ask(stepwise, *queries, top_k=8) == ask(at_once, *queries, top_k=8)


def test_a_very_long_shortlist_still_reads_its_classes_examples(runtime):
    classes = {f"c{number}": [f"help {number}", f"please {number}"] for number in range(SUPPORT_TEXTS)}
    index = index_of(runtime, tiny_task() | classes, retriever="bm25")
    [outcome] = Engine(2 * SUPPORT_TEXTS).classify(index, Options(), ["help 7"])
    assert (outcome.answer.label, outcome.answer.matched_by) == ("c7", "example")


def test_the_share_out_of_scope_moves_the_odds_of_any_class_and_not_which(default):
    text = "is my library card still valid"
    few, many, none = (
        ask(index_of(default, BANK, out_of_scope_share=share), text)[0] for share in (0.05, 0.5, 0)
    )
    assert many.in_scope < few.in_scope < none.in_scope
    shares = [[one.confidence / answer.in_scope for one in answer.ranking] for answer in (few, many)]
    assert shares[0] == pytest.approx(shares[1])


def test_more_examples_than_the_fit_reads_do_not_let_absent_classes_in(default):
    intents = Grammar().requests(34, 64, Random(1))
    absent = [text for intent in intents[24:] for text in intent.examples[:8]]
    few, many = (
        ask(index_of(default, {one.name: one.examples[:count] for one in intents[:24]}), *absent)
        for count in (10, 60)
    )
    assert sum(one.in_scope for one in many) < sum(one.in_scope for one in few)


def test_queries_that_fit_well_are_alike_in_scope_so_that_the_choice_of_class_ranks_them(default):
    texts = ["I have lost my card", "what is my account balance", "please reset my password"]
    assert [one.in_scope for one in ask(index_of(default, BANK), *texts)] == pytest.approx([0.98] * 3)
    assert all(one.in_scope > 0.99 for one in ask(index_of(default, BANK, out_of_scope_share=0), *texts))


def test_the_exact_spelling_wins_and_then_one_in_other_capitals(runtime):
    index = index_of(
        runtime, tiny_task() | {"lower": ["cancel my order"], "upper": ["Cancel my order", "Stop"]}
    )
    answers = ask(index, "cancel my order", "Cancel my order", "STOP", "CANCEL MY ORDER", "cancel it")
    assert [one.label for one in answers[:4]] == ["lower", "upper", "upper", None]
    assert [one.matched_by for one in answers] == [*["example"] * 4, "model"]


@pytest.mark.parametrize("retriever", ["faiss", "bm25"])
def test_a_pattern_comes_after_an_example_and_before_the_model(default, retriever):
    patterns = {"opening_hours": [r"\bAB-\d{4}\b", "my balance"], "card_lost": [r"ab-\d+"]}
    index = index_of(default, stored(BANK, patterns=patterns), retriever=retriever)
    queries = [
        "tell me MY BALANCE please",
        "what is my balance",
        "I mislaid card ab-1234",
        Query("hello", "AB-12"),
    ]
    assert [(one.label, one.matched_by, one.confidence == 1) for one in ask(index, *queries)] == [
        ("opening_hours", "pattern", True),
        ("balance", "example", False),
        ("card_lost", "pattern", True),
        ("card_lost", "pattern", True),
    ]
    [answer] = ask(index, queries[0], candidates=["balance"])
    assert (answer.label, answer.matched_by) == ("balance", "model")


def test_a_group_is_named_where_its_classes_are_sure_only_together(default):
    twins = {"lost_a": BANK["card_lost"][:2], "lost_b": BANK["card_lost"][2:4], "balance": BANK["balance"]}
    index = index_of(default, stored(twins, group={"lost_a": "cards", "lost_b": "cards"}))
    [plain] = ask(index, "my card has been lost or stolen")
    threshold = (plain.confidence + plain.group_confidence) / 2
    unsure, other = ask(index, "my card has been lost or stolen", "show my balance", threshold=threshold)
    assert (unsure.label, unsure.reason, unsure.group) == (None, "ambiguous", "cards")
    assert unsure.options[0] in ("lost_a", "lost_b") and other.group is None


def test_the_matcher_counts_where_it_reads_and_is_skipped_where_the_lead_is_clear(default):
    index = index_of(default, BANK)
    with patch.object(Runtime, "match", autospec=True, side_effect=Runtime.match) as spy:
        ask(index, "tell me my balance")
        assert not spy.called
        [answer] = ask(index, "please do not reset my password")
        assert spy.called
    [without] = Engine(uses_matcher=False).classify(index, Options(), ["please do not reset my password"])
    assert without.answer.confidence != answer.confidence


@pytest.mark.parametrize(
    "text", ["\u0301", "[SEP]", "x" * 10_000, "\ufe0f.", "a " * 5000, "🙏", "<p></p>", "> \n>"]
)
def test_odd_texts_are_stored_scored_and_aligned(runtime, text):
    [answer] = ask(index_of(runtime, tiny_task() | {"odd": [text]}), text, explain=True)
    assert answer.label == "odd" and 0.98 < answer.confidence <= 1
    alignment = answer.alignment
    assert np.sum(alignment.weights, 1) == pytest.approx(1, abs=0.01)
    assert np.shape(alignment.weights) == (len(alignment.query_words), len(alignment.example_words))
