"""Lower confidence in a project of one narrow field."""

import numpy as np
import pytest

from intently_models.artifact.manifest import DiscountSpec
from intently_models.scoring.discount import Discount, Narrowness

BACKGROUND, FIELD = np.eye(64, dtype="f")[:2]
SPEC = DiscountSpec(amount=0.8, background=BACKGROUND.tolist())


def centres(count, shared, seed=0):
    rows = np.random.default_rng(seed).normal(size=(count, 64)).astype("f") / 8 + shared
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def narrowness_of(rows, threshold=0.4):
    narrowness = Narrowness(SPEC, threshold)
    narrowness.add(rows)
    return narrowness


@pytest.mark.parametrize("discount", [Discount(0.36, 0.85), Discount(0.05, 0.9), Discount(0.8, 0.1)])
def test_it_keeps_the_order_the_threshold_and_a_stored_text_s_confidence(discount):
    before = np.linspace(0, 1, 201)
    after = np.array(discount.apply_to_rivals(before))
    assert (np.diff(after) > 0).all() and (after <= before + 1e-12).all()
    assert np.array_equal(after >= discount.threshold - 1e-9, before >= discount.threshold - 1e-9)
    assert discount.apply(0.9) < 0.9 and discount.apply(0.99) == pytest.approx(0.99)
    assert list(map(discount.undo, after)) == pytest.approx(before)


def test_only_many_classes_of_one_field_are_discounted():
    assert narrowness_of(centres(30, FIELD)).discount() == Discount(0.4, 0.8)
    assert narrowness_of(centres(10, FIELD)).discount() == Discount(0.4, 0.4)
    for rows in (centres(30, BACKGROUND), centres(5, FIELD), centres(1, FIELD), centres(0, FIELD)):
        assert narrowness_of(rows).discount() is None
    assert narrowness_of(centres(30, FIELD), threshold=0.96).discount() is None


def test_the_order_of_writes_changes_nothing():
    kept, removed = centres(2000, FIELD / 3), centres(50, FIELD, seed=1)
    edited = narrowness_of(removed)
    for row in kept[::-1]:
        edited.add(row[None])
    edited.add(removed, -1)
    assert edited.similarity == narrowness_of(kept).similarity == pytest.approx(0.1, abs=0.02)
