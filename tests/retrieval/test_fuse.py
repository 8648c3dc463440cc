import pytest

from intently_models.retrieval import fuse


def test_a_class_in_both_rankings_beats_the_leader_of_one():
    fused = fuse([[(7, 0.9), (2, 0.8)], [(5, 31.0), (2, 12.0), (9, 1.0)]], 3)
    assert fused == [(2, pytest.approx(2 / 62)), (5, pytest.approx(1 / 61)), (7, pytest.approx(1 / 61))]


def test_an_empty_ranking_leaves_the_order_of_the_other():
    assert [id_ for id_, _ in fuse([[(3, 0.9), (1, 0.5), (2, -0.1)], []], 10)] == [3, 1, 2]
    assert fuse([[], []], 10) == []
