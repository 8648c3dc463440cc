import numpy as np
import pytest

from intently_models.artifact.folder import KNOWLEDGE_NAMES, KNOWLEDGE_VECTORS
from intently_models.errors import ModelError
from intently_models.knowledge import KNOWLEDGE_WIDTH, Knowledge, load_knowledge, save_knowledge
from intently_models.knowledge.retrieval import words

NAMES = {"New_York_Times": [0], "york": [1], "C++": [2], "東京": [1], "McDonald's": [3], "Java": [1, 2]}
KNOWLEDGE = Knowledge(
    ["paper", "place", "language", "company"],
    {" ".join(words(name)): rows for name, rows in NAMES.items()},
    np.eye(4, KNOWLEDGE_WIDTH, dtype=np.float32),
)


@pytest.mark.parametrize(
    ("texts", "concepts"),
    [
        (["I read the NEW  YORK\nTimes."], ["paper", "place"]),
        (["new york", "times"], ["place"]),
        (["yorkshire, newyork, york2, javascript"], []),
        (["(c++)"], ["language"]),
        (["vitamin c"], []),
        (["明日東京へ行く"], ["place"]),
        (["ｍcdonald’s"], ["company"]),
        (["java"], ["place", "language"]),
        ([""], []),
    ],
)
def test_names_match_whole_and_on_word_boundaries(texts, concepts):
    assert KNOWLEDGE.find(texts) == concepts


def test_the_embedding_is_the_mean_of_the_distinct_concepts_or_zero():
    assert KNOWLEDGE.embed(["java in york", "york"])[:4].tolist() == [0, 0.5, 0.5, 0]
    assert KNOWLEDGE.embed(["nothing"]).tolist() == [0] * KNOWLEDGE_WIDTH


def test_a_concept_weighs_as_much_as_it_is_named_more_than_usual():
    # Of four texts, 2 ± 1 should name a place, and none anything else.
    knowledge = KNOWLEDGE.with_background(["york", "hello"])
    assert knowledge.embed(["york", "in york", "a", "b"]).tolist() == [0] * KNOWLEDGE_WIDTH
    assert knowledge.embed(["york", "in york", "c++", "b"])[:4].tolist() == [0, 0, 1, 0]
    assert knowledge.embed(["java", "java!", "york c++", "york"])[:4].tolist() == [0, 0.25, 0.75, 0]
    assert knowledge.find(["york", "a"]) == ["place"]
    assert knowledge.fingerprint() != KNOWLEDGE.fingerprint()


@pytest.mark.parametrize("texts", [[], ["nothing"]])
def test_a_background_that_names_nothing_discounts_nothing(texts):
    assert KNOWLEDGE.with_background(texts).embed(["java"])[:4].tolist() == [0, 0.5, 0.5, 0]


@pytest.mark.parametrize("shares", [[0.5], [0, 0, 0, 2], [0, 0, 0, np.nan]])
def test_a_damaged_background_is_refused(tmp_path, shares):
    save_knowledge(
        Knowledge(KNOWLEDGE.concepts, KNOWLEDGE.names, KNOWLEDGE.vectors, np.array(shares)), tmp_path
    )
    with pytest.raises(ModelError, match=KNOWLEDGE_VECTORS):
        load_knowledge(tmp_path)


@pytest.mark.parametrize("knowledge", [KNOWLEDGE, KNOWLEDGE.with_background(["york", "hello"])])
def test_it_is_saved_whole_and_removed_by_a_model_without_any(tmp_path, knowledge):
    save_knowledge(knowledge, tmp_path)
    assert load_knowledge(tmp_path).fingerprint() == knowledge.fingerprint()
    save_knowledge(None, tmp_path)
    assert load_knowledge(tmp_path) is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (KNOWLEDGE_NAMES, "{"),
        (KNOWLEDGE_NAMES, '{"concepts": ["a"], "names": {}}'),
        (KNOWLEDGE_NAMES, '{"concepts": ["a", "b", "c", "d"], "names": {"x": [4]}}'),
        (KNOWLEDGE_VECTORS, "cut off"),
        (KNOWLEDGE_VECTORS, None),
    ],
)
def test_damaged_knowledge_is_refused(tmp_path, name, content):
    save_knowledge(KNOWLEDGE, tmp_path)
    (tmp_path / name).unlink()
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(ModelError, match=name):
        load_knowledge(tmp_path)
