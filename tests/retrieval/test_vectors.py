from concurrent.futures import ThreadPoolExecutor

import faiss
import numpy as np
import pytest

from intently_models.retrieval import VectorIndex
from intently_models.retrieval.vectors import FLAT_LIMIT

LARGE = 3 * FLAT_LIMIT


def clustered(n, dimension, seed=0):
    centres = np.random.default_rng(0).normal(size=(6, dimension))
    rng = np.random.default_rng(seed + 1)
    vectors = (rng.choice(centres, n) + rng.normal(size=(n, dimension))).astype(np.float32)
    faiss.normalize_L2(vectors)
    return vectors


def index_of(ids, vectors):
    index = VectorIndex(vectors.shape[1])
    index.upsert(list(ids), vectors)
    return index


def ids_of(hits):
    return [id_ for id_, _ in hits]


def test_a_small_index_answers_as_a_flat_one():
    vectors, (query,) = clustered(300, 384), clustered(1, 384, seed=1)
    scores, rows = faiss.knn(query[None], vectors, 10, faiss.METRIC_INNER_PRODUCT)
    hits = index_of(range(300), vectors).search(query, 10)
    assert ids_of(hits) == rows[0].tolist()
    assert [score for _, score in hits] == pytest.approx(scores[0], abs=1e-6)


@pytest.mark.parametrize("dimension", [8, 384, 768])
@pytest.mark.parametrize("among", [None, range(0, LARGE, 2)], ids=["all", "half"])
def test_a_large_index_keeps_the_flat_top_ten(dimension, among):
    vectors, queries = clustered(LARGE, dimension), clustered(50, dimension, seed=1)
    index = index_of(range(LARGE), vectors)
    allowed = np.array(among or range(LARGE))
    _, rows = faiss.knn(queries, vectors[allowed], 10, faiss.METRIC_INNER_PRODUCT)
    found = [ids_of(index.search(query, 10, among)) for query in queries]
    assert np.mean([np.isin(flat, ids) for flat, ids in zip(allowed[rows], found, strict=True)]) >= 0.99


@pytest.mark.parametrize("n_ids", [40, 2 * LARGE])
def test_an_index_updated_in_place_answers_as_a_rebuilt_one(n_ids):
    rng = np.random.default_rng(0)
    pool = clustered(n_ids // 2, 48)  # fewer vectors than ids, so that scores tie
    index, contents = VectorIndex(48), {}
    for step in range(12):
        ids = rng.choice(n_ids, n_ids // 3, replace=False).tolist()
        if step % 3 == 2:
            index.remove(ids)
            contents = {id_: contents[id_] for id_ in contents.keys() - ids}
        else:
            vectors = rng.choice(pool, len(ids))
            index.upsert(ids[:1], vectors[:1])
            index.upsert(ids[1:], vectors[1:])
            contents.update(zip(ids, vectors, strict=True))
        order = rng.permutation(list(contents)).tolist()
        rebuilt = index_of(order, np.stack([contents[id_] for id_ in order]))
        assert len(index) == len(contents)
        for query in clustered(5, 48, seed=step):
            assert index.search(query, 30) == rebuilt.search(query, 30)


def test_a_crowd_of_near_copies_still_gives_the_exact_copy_first():
    vectors = clustered(1, 64) + 0.02 * clustered(20_000, 64, seed=1)
    faiss.normalize_L2(vectors)
    assert ids_of(index_of(range(20_000), vectors).search(vectors[12_345], 1)) == [12_345]


@pytest.mark.parametrize("n", [20, 20_000])
def test_ties_go_to_the_lowest_ids(n):
    (vector,) = clustered(1, 16)
    index = index_of(range(n, 0, -1), np.tile(vector, (n, 1)))
    assert ids_of(index.search(vector, 3)) == [1, 2, 3]


def test_among_finds_far_vectors_and_ignores_unknown_ids():
    vectors = clustered(LARGE, 16)
    index = index_of(range(LARGE), vectors)
    farthest = int((vectors @ vectors[0]).argmin())
    assert ids_of(index.search(vectors[0], 10, among=[farthest, farthest, -5])) == [farthest]
    assert index.search(vectors[0], 10, among=[]) == []


@pytest.mark.parametrize("n", [0, 3, LARGE])
def test_asking_for_more_than_there_is_gives_all(n):
    index = index_of(range(n), clustered(n, 16))
    assert sorted(ids_of(index.search(clustered(1, 16)[0], n + 5))) == list(range(n))


def test_removal_gives_memory_back():
    vectors = clustered(LARGE, 64)
    index = index_of(range(LARGE), vectors)
    assert index.nbytes > vectors.nbytes
    index.remove(range(LARGE))
    assert (len(index), index.nbytes, index.search(vectors[0], 10)) == (0, 0, [])


def test_arrays_of_another_type_or_layout_are_read_right():
    vectors = np.asfortranarray(clustered(20, 16), np.float64)
    assert index_of(range(20), vectors).search(vectors[7], 1) == [(7, pytest.approx(1))]


@pytest.mark.parametrize(("bad", "message"), [(np.ones(8), "shape"), (np.full(16, np.nan), "NaN")])
def test_a_bad_vector_is_refused_and_changes_nothing(bad, message):
    index = index_of([1], clustered(1, 16))
    with pytest.raises(ValueError, match=message):
        index.upsert([2], bad[None])
    with pytest.raises(ValueError, match=message):
        index.search(bad, 1)
    assert len(index) == 1


def test_searches_run_together():
    index, queries = index_of(range(LARGE), clustered(LARGE, 64)), clustered(100, 64, seed=1)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda query: index.search(query, 10), queries))
    assert together == [index.search(query, 10) for query in queries]
