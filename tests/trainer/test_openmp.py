"""On macOS, a process that loads both FAISS and PyTorch can crash."""

import subprocess
import sys

import numpy as np

from intently_models.retrieval import vectors

REPORT = "import atexit, runpy, sys; atexit.register(lambda: print({'faiss', 'torch'} & set(sys.modules)))"


def test_the_check_of_an_upload_loads_no_faiss(tiny, tmp_path):
    program = f"{REPORT}; runpy.run_module('intently.trainer.check_model', run_name='__main__')"
    command = [sys.executable, "-c", program, tiny, tmp_path / "exported"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as check:
        assert (check.stdout.read().strip(), check.wait()) == ("{'torch'}", 0)


def test_no_import_of_the_trainer_loads_faiss():
    program = f"{REPORT}; import intently.trainer.attempt, intently.trainer.retraining"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "{'torch'}"


def test_a_search_gives_the_very_same_scores_with_faiss_and_without(monkeypatch):
    rows, hits = np.random.default_rng(0).normal(size=(50, 384)).astype(np.float32) / 20, []
    for may_load in (True, False):
        monkeypatch.setattr(vectors, "_may_load_faiss", may_load)
        index = vectors.VectorIndex(384)
        index.upsert(range(len(rows)), rows)
        hits.append(index.search(rows[0], 10))
    assert hits[0] == hits[1]


def test_without_faiss_a_large_index_is_searched_exactly(monkeypatch):
    monkeypatch.setattr(vectors, "_may_load_faiss", False)
    monkeypatch.delattr(vectors, "_faiss")
    rows = np.random.default_rng(0).normal(size=(vectors.FLAT_LIMIT + 100, 16)).astype(np.float32)
    index = vectors.VectorIndex(16)
    index.upsert(range(len(rows)), rows)
    assert [key for key, _ in index.search(rows[0], 5)] == np.argsort(-rows @ rows[0])[:5].tolist()
