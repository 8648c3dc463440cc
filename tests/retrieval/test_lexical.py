import math
import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intently_models.retrieval import LexicalIndex
from intently_models.retrieval.bm25 import ReferenceBM25
from intently_models.retrieval.lexical import SMALL_DOCUMENTS
from intently_models.retrieval.terms import terms

WORDS = ["my", "the", "card", "cards", "lost", "transfer", "transferred", "pin", "余额", "🙏", "fee", "???"]


def index_of(documents):
    index = LexicalIndex()
    index.upsert(documents)
    return index


def found(index, text, among=None):
    return [id_ for id_, _ in index.search(text, 10, among)]


def random_text(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(1, 5)))


@pytest.fixture(params=[0, SMALL_DOCUMENTS], ids=["rank-bm25", "inverted"])
def index(request):
    return index_of({1000 + n: ["zzz"] for n in range(request.param)})


@pytest.mark.parametrize(
    ("stored", "other", "query"),
    [
        ("my transfer failed", "my card broke", "transferred"),
        ("what is my balance", "what is my pin", "balanse"),
        ("order 123456", "order 123457", "123456"),
        ("card_lost", "pin_blocked", "lost"),
        ("un café", "un thé", "CAFE"),
        ("Straße", "Weg", "STRASSE"),
        ("pin", "fee", "ｐｉ\u00adｎ"),
        ("我想查余额", "早上好", "余额是多少"),
        ("我的iPhone坏了", "早上好", "iphone"),
        ("カードをなくした", "残高は", "ｶｰﾄﾞ"),
        ("ยอดเงินคงเหลือ", "สวัสดี", "ยอดเงิน"),
        ("카드를 잃어버렸어요", "안녕하세", "카드"),
        ("مَرْحَبًا", "شكرا", "مرحبا"),
        ("मेरा खाता", "मेरी खेती", "खाता"),
        ("🙏", "😡", "🙏🏽🙏🏽"),
        ("❤️", "☹️", "❤"),
        ("🇩🇪", "🇪🇸", "🇩🇪"),
    ],
)
def test_a_query_finds_only_the_class_that_shares_a_term(index, stored, other, query):
    index.upsert({1: [other], 2: [stored]})
    assert found(index, query) == [2]


def test_the_score_is_bm25_with_lucenes_idf():
    index = index_of({1: ["a a", "b"], 2: ["b"]})
    saturation = 2 * 4 / (2 + 3 * (0.25 + 0.75 * 3 / 2))
    assert index.search("a a", 10) == [(1, pytest.approx(math.log(2) * saturation))]


def test_a_term_in_every_class_still_counts_and_ties_go_to_the_lowest_id(index):
    index.upsert({9: ["card"], 3: ["card"], 5: ["card"]})
    assert found(index, "card") == [3, 5, 9]


def test_among_filters_without_changing_scores(index):
    index.upsert({1: ["lost card"], 2: ["card"], 3: ["pin"]})
    assert index.search("lost card", 10, among=[2, 2, 3, 404]) == index.search("lost card", 10)[1:]
    assert found(index, "lost card", among=[]) == []


def test_texts_with_no_terms_match_nothing(index):
    assert found(index, "card") == []
    index.upsert({1: ["???"], 2: []})
    assert found(index, "???") == found(index, "card") == []


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.text())
def test_any_text_is_found_by_itself_and_leaves_nothing_behind(text):
    index = index_of({1: [text]})
    assert found(index, text) == ([1] if terms(text) else [])
    index.remove([1])
    assert found(index, text) == []


@pytest.mark.parametrize("n_ids", [10, 2 * SMALL_DOCUMENTS, 5 * SMALL_DOCUMENTS])
def test_an_index_updated_in_place_answers_as_a_rebuilt_one_and_as_rank_bm25(n_ids):
    rng = random.Random(0)
    index, contents = LexicalIndex(), {}
    for step in range(15):
        ids = rng.sample(range(n_ids), n_ids // 3)
        if step % 3 == 2:
            index.remove(ids)
            contents = {id_: contents[id_] for id_ in contents.keys() - ids}
        else:
            changed = {id_: [random_text(rng) for _ in range(rng.randint(1, 3))] for id_ in ids}
            index.upsert(changed)
            contents.update(changed)
        query = random_text(rng)
        hits = index.search(query, n_ids)
        rebuilt = index_of(dict(rng.sample(list(contents.items()), len(contents))))
        assert hits == rebuilt.search(query, n_ids)
        assert hits[:3] == index.search(query, 3)
        reference = ReferenceBM25(terms(" ".join(texts)) for texts in contents.values())
        scores = zip(contents, reference.get_scores(set(terms(query))), strict=True)
        assert dict(hits) == pytest.approx({id_: score for id_, score in scores if score > 0})


@pytest.mark.parametrize("n_classes", [50, 1000])
def test_nbytes_is_near_the_memory_held(n_classes):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghij", k=rng.randint(2, 8))) for _ in range(500)]
    documents = {id_: rng.choices(words, k=40) for id_ in range(n_classes)}
    tracemalloc.start()
    index = index_of(documents)
    index.search(words[0], 10)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0.6 < index.nbytes / held < 1.6
