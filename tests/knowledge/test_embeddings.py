from itertools import permutations

import pytest
import torch

from intently_models.knowledge.facts import Facts
from intently_models.training.knowledge_embeddings import Bilinear, Schedule
from intently_models.training.knowledge_tables import learn_knowledge
from intently_models.training.loop import Run

TEAMS = [
    (f"{team}{a}", "plays with", f"{team}{b}") for team in "abcdefgh" for a, b in permutations(range(5), 2)
]


def test_the_loss_is_the_margin_over_corrupted_subjects_and_objects():
    model = Bilinear([("a", "r", "b"), ("c", "s", "d")])
    torch.nn.init.normal_(model.relations, 0, 3)
    vectors = model.vectors(torch.arange(4))

    def f(s, r, o):
        return vectors[s] @ torch.diag(model.relations[r]) @ vectors[o]

    triples, corruptions, expected = [(0, 0, 1), (2, 1, 3)], [1, 2, 3], 0
    for s, r, o in triples:
        subjects = torch.stack([f(e, r, o) for e in corruptions if e != s])
        objects = torch.stack([f(s, r, e) for e in corruptions if e != o])
        for wrong in (subjects, objects):
            expected += wrong.softmax(0) @ (0.2 - f(s, r, o) + wrong).relu()
    torch.testing.assert_close(
        model.margin_loss(torch.tensor(triples), torch.tensor(corruptions), 0.2), expected
    )


def test_ranks_leave_out_the_other_true_answers():
    triples = [("a", "r", "b"), ("a", "r", "c"), ("d", "r", "d")]
    model = Bilinear(triples)
    with torch.no_grad():
        angles = torch.tensor([0.0, 0.1, 0.3, 2.0])
        model.entities.zero_()[:, :2] = torch.stack([angles.cos(), angles.sin()], 1)
    # As a's object, c is behind a itself, and b is filtered. As c's subject, a is behind c and b.
    ranking = model.rank([("a", "r", "c"), ("a", "r", "never met")], triples)
    assert ranking == pytest.approx(((1 / 2 + 1 / 3) / 2, 1, 1))


def test_training_predicts_held_out_triples():
    held_out = [one for one in TEAMS if {one[0][1], one[2][1]} == {"0", "1"}]
    taught = [one for one in TEAMS if one not in held_out]
    model = Bilinear(taught)
    assert model.rank(held_out, TEAMS).mrr < 0.2
    model.fit(taught, Schedule(), Run())
    assert model.rank(held_out, TEAMS).mrr > 0.45  # at best second: an entity is most like itself


def test_embeddings_are_cached_and_a_damaged_cache_is_repaired(tmp_path):
    facts, steps = Facts(TEAMS[:3], {"first": ["a1", "a2"]}), []
    run = Run(progress=lambda *step: steps.append(step))
    first = learn_knowledge(facts, tmp_path, run)
    trained = len(steps)
    assert learn_knowledge(facts, tmp_path, run).fingerprint() == first.fingerprint()
    assert len(steps) == trained
    [cached] = tmp_path.iterdir()
    cached.write_bytes(cached.read_bytes()[:100])
    assert learn_knowledge(facts, tmp_path, run).fingerprint() == first.fingerprint()
    assert len(steps) == 2 * trained
