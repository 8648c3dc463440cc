"""Recall and speed of the retrieval indexes: `python -m benchmarks.index_recall DATA`."""

import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import faiss
import numpy as np
import typer
from numpy.typing import NDArray

from benchmarks.harness import by_class, markdown_table, read_rows
from intently.settings import Settings
from intently_models.artifact.folder import find_model
from intently_models.retrieval import LexicalIndex, VectorIndex
from intently_models.runtime import Runtime, prepare

INTENT_SETS = ("banking77", "clinc150", "hwu64")
N_TEXTS = 20_000
N_QUERIES = 500
N_SHOT = 5
N_NEIGHBOURS = 15
K = 10
SIZES = (77, 1_000, 10_000, 100_000)


def sample_texts(data: Path) -> list[str]:
    texts = sorted({row.text for name in INTENT_SETS for row in read_rows(data, name, "train")})
    return [texts[i] for i in np.random.default_rng(0).permutation(len(texts))[:N_TEXTS]]


def encode(texts: list[str]) -> NDArray[np.float32]:
    settings = Settings()
    runtime = Runtime(prepare(find_model(settings.model), settings.cache_dir, settings.encoder_dir))
    return np.array([one.vector for one in runtime.encode_whole(texts)], np.float32)


def draw_classes(vectors: NDArray[np.float32], n_classes: int) -> NDArray[np.int64]:
    """Each class is five of some text's fifteen nearest neighbours, so that classes crowd as intents do."""
    rng = np.random.default_rng(0)
    _, neighbours = faiss.knn(vectors, vectors, N_NEIGHBOURS, faiss.METRIC_INNER_PRODUCT)
    classes: NDArray[np.int64] = rng.permuted(rng.choice(neighbours, n_classes), axis=1)[:, :N_SHOT]
    return classes


def class_means(vectors: NDArray[np.float32], classes: NDArray[np.int64]) -> NDArray[np.float32]:
    means = np.zeros((len(classes), vectors.shape[1]), np.float32)
    for shot in classes.T:
        means += vectors[shot]
    faiss.normalize_L2(means)
    return means


def milliseconds(call: Callable[[int], object], n_calls: int = N_QUERIES) -> float:
    times = []
    for i in range(n_calls):
        start = time.perf_counter()
        call(i)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def measure_vectors(means: NDArray[np.float32], queries: NDArray[np.float32]) -> list[object]:
    n, dimension = means.shape
    index, flat = VectorIndex(dimension), faiss.IndexFlatIP(dimension)
    flat.add(means)
    load = milliseconds(lambda _: index.upsert(range(n), means), 1)
    # By score, since two classes may be drawn with the same examples.
    tenth_best = flat.search(queries, K)[0][:, -1:]
    scores = np.array([[score for _, score in index.search(query, K)] for query in queries])
    return [
        n,
        100 * float(np.mean(scores >= tenth_best - 1e-6)),
        milliseconds(lambda i: flat.search(queries[i : i + 1], K)),
        milliseconds(lambda i: index.search(queries[i], K)),
        milliseconds(lambda i: index.upsert([n + i], queries[i : i + 1]), 20),
        milliseconds(lambda i: index.remove([i]), 20),
        load / 1000,
        index.nbytes / 1e6,
    ]


def measure_lexical(classes: Sequence[Sequence[str]], queries: Sequence[str]) -> list[object]:
    index = LexicalIndex()
    load = milliseconds(lambda _: index.upsert(dict(enumerate(classes))), 1)
    return [
        len(classes),
        milliseconds(lambda i: index.search(queries[i], K)),
        milliseconds(lambda i: index.upsert({len(classes) + i: classes[i]}), 20),
        milliseconds(lambda i: index.remove([i]), 20),
        load / 1000,
        index.nbytes / 1e6,
    ]


def lexical_recall(data: Path, name: str) -> float:
    """How often BM25's ten classes hold the right one: `train_5` and the names, queried with `valid`."""
    examples = by_class(read_rows(data, name, "train_5"))
    labels = list(examples)
    index = LexicalIndex()
    index.upsert({id_: [label, *examples[label]] for id_, label in enumerate(labels)})
    return 100 * statistics.mean(
        row.label in [labels[id_] for id_, _ in index.search(row.text, K)]
        for row in read_rows(data, name, "valid")
    )


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds benchmarks/banking77 and the others.")],
) -> None:
    faiss.omp_set_num_threads(1)
    texts = sample_texts(data)
    queries, examples = np.split(encode(texts), [N_QUERIES])
    classes = draw_classes(examples, max(SIZES))
    means = class_means(examples, classes)
    documents = [[texts[N_QUERIES + i] for i in shots] for shots in classes]
    costs = ("search, ms", "add, ms", "remove, ms", "load, s", "MB")
    tables = {
        ("vectors", "flat top ten kept, %", "flat search, ms", *costs): [
            measure_vectors(means[:size], queries) for size in SIZES
        ],
        ("BM25 classes", *costs): [measure_lexical(documents[:size], texts[:N_QUERIES]) for size in SIZES],
        ("data set", "BM25 recall at ten, %"): [[name, lexical_recall(data, name)] for name in INTENT_SETS],
    }
    print(*(markdown_table(header, rows, 2) for header, rows in tables.items()), sep="\n\n")


if __name__ == "__main__":
    typer.run(main)
