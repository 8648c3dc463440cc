"""Recall and speed of the retrieval indexes: `python -m benchmarks.index_recall DATA`."""

import json
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import faiss
import numpy as np
import typer
from numpy.typing import NDArray

from intently.index import LexicalIndex, VectorIndex

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
INTENT_SETS = ("banking77", "clinc150", "hwu64")
N_TEXTS = 20_000
N_QUERIES = 500
N_SHOT = 5
N_NEIGHBOURS = 15
K = 10
SIZES = (77, 1_000, 10_000, 100_000)


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def sample_texts(data: Path) -> list[str]:
    rows = [row for name in INTENT_SETS for row in read_rows(data / "benchmarks" / name / "train.jsonl")]
    texts = sorted({row["text"] for row in rows})
    return [texts[i] for i in np.random.default_rng(0).permutation(len(texts))[:N_TEXTS]]


def encode(texts: list[str]) -> NDArray[np.float32]:
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    vectors = np.empty((len(texts), model.config.hidden_size), np.float32)
    lengths = [len(ids) for ids in tokenizer(texts)["input_ids"]]
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
        for rows in np.array_split(np.argsort(lengths), len(texts) // 128):
            batch = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")
            states = model(**batch).last_hidden_state.float() * batch["attention_mask"][..., None]
            vectors[rows] = torch.nn.functional.normalize(states.sum(1)).numpy()
    return vectors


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


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|")


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def measure_vectors(means: NDArray[np.float32], queries: NDArray[np.float32]) -> None:
    n, dimension = means.shape
    index, flat = VectorIndex(dimension), faiss.IndexFlatIP(dimension)
    flat.add(means)
    load = milliseconds(lambda _: index.upsert(range(n), means), 1)
    # By score, since two classes may be drawn with the same examples.
    tenth_best = flat.search(queries, K)[0][:, -1:]
    scores = np.array([[score for _, score in index.search(query, K)] for query in queries])
    print_row(
        n,
        100 * float(np.mean(scores >= tenth_best - 1e-6)),
        milliseconds(lambda i: flat.search(queries[i : i + 1], K)),
        milliseconds(lambda i: index.search(queries[i], K)),
        milliseconds(lambda i: index.upsert([n + i], queries[i : i + 1]), 20),
        milliseconds(lambda i: index.remove([i]), 20),
        load / 1000,
        index.nbytes / 1e6,
    )


def measure_lexical(classes: Sequence[Sequence[str]], queries: Sequence[str]) -> None:
    index = LexicalIndex()
    load = milliseconds(lambda _: index.upsert(dict(enumerate(classes))), 1)
    print_row(
        len(classes),
        milliseconds(lambda i: index.search(queries[i], K)),
        milliseconds(lambda i: index.upsert({len(classes) + i: classes[i]}), 20),
        milliseconds(lambda i: index.remove([i]), 20),
        load / 1000,
        index.nbytes / 1e6,
    )


def lexical_recall(folder: Path) -> float:
    """How often BM25's ten classes hold the right one: `train_5` and the names, queried with `valid`."""
    examples: defaultdict[str, list[str]] = defaultdict(list)
    for row in read_rows(folder / "train_5.jsonl"):
        examples[row["label"]].append(row["text"])
    ids = {label: id_ for id_, label in enumerate(examples)}
    index = LexicalIndex()
    index.upsert({ids[label]: [label, *texts] for label, texts in examples.items()})
    rows = read_rows(folder / "valid.jsonl")
    return 100 * statistics.mean(ids[row["label"]] in dict(index.search(row["text"], K)) for row in rows)


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds benchmarks/banking77 and the others.")],
    cache: Annotated[Path, typer.Option(help="Where the encoded texts are kept.")] = Path("runs/texts.npy"),
) -> None:
    faiss.omp_set_num_threads(1)
    texts = sample_texts(data)
    if not cache.exists():
        cache.parent.mkdir(parents=True, exist_ok=True)
        np.save(cache, encode(texts))
    queries, examples = np.split(np.load(cache), [N_QUERIES])
    classes = draw_classes(examples, max(SIZES))
    means = class_means(examples, classes)
    costs = ("search, ms", "add, ms", "remove, ms", "load, s", "MB")

    print_header("vectors", "flat top ten kept, %", "flat search, ms", *costs)
    for size in SIZES:
        measure_vectors(means[:size], queries)

    print_header("BM25 classes", *costs)
    for size in SIZES:
        measure_lexical(
            [[texts[N_QUERIES + i] for i in shots] for shots in classes[:size]], texts[:N_QUERIES]
        )

    print_header("data set", "BM25 recall at ten, %")
    for name in INTENT_SETS:
        print_row(name, lexical_recall(data / "benchmarks" / name))


if __name__ == "__main__":
    typer.run(main)
