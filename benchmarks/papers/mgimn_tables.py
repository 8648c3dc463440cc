"""What the MGIMN paper compares and reports, and our runs set beside it."""

from collections.abc import Sequence

from benchmarks.papers.results import Fields, Results, summary, table

METHODS: dict[str, tuple[str, Fields]] = {
    "MGIMN": ("mgimn", {}),
    "Proto": ("proto", {}),
    "Matching": ("matching", {}),
    "Induction": ("induction", {}),
    "Proto-HATT": ("proto-hatt", {}),
    "MLMAN": ("mlman", {}),
}
RANDOM_START = "random-start"  # our own control, which the paper does not have
ABLATIONS: dict[str, tuple[str, Fields]] = {
    "no-episode": ("mgimn", {"levels": ["instance", "class"]}),
    "no-class": ("mgimn", {"levels": ["instance", "episode"]}),
    "no-instance": ("mgimn", {"levels": ["class", "episode"]}),
    "no-interaction": ("mgimn", {"levels": []}),
    RANDOM_START: ("mgimn", {}),
}
SETTINGS = ("5-way", "10-way", "generalised")
TITLES = {
    "clinc150": "Table 2, clinc150 (the paper's OOS):",
    "liu": "Table 2, Liu:",
    "huffpost": "Table 4, HuffPost:",
    "amazon": "Table 3, Amazon (160 classes against the paper's 318, so not comparable):",
    "stackfaq": "Table 2, StackFAQ (the paper's figures are of FaqIr, so not comparable):",
}
# For each of METHODS, the three SETTINGS.
PAPER = {
    "clinc150": [
        (96.36, 94.00, 76.23),
        (92.20, 87.91, 61.94),
        (89.78, 84.41, 58.34),
        (80.44, 70.92, 34.00),
        (92.84, 89.11, 65.52),
        (95.99, 93.41, 74.39),
    ],
    "liu": [
        (87.84, 80.60, 57.66),
        (82.46, 73.23, 47.66),
        (78.25, 67.45, 41.95),
        (65.58, 51.56, 24.73),
        (82.38, 75.29, 51.27),
        (87.39, 79.82, 57.24),
    ],
    "huffpost": [
        (54.98, 40.12, 19.61),
        (51.57, 36.74, 16.47),
        (49.77, 34.28, 14.18),
        (44.69, 29.35, 10.40),
        (51.23, 36.65, 16.06),
        (52.76, 38.22, 16.78),
    ],
    "amazon": [
        (85.96, 80.07, 49.46),
        (78.40, 69.02, 41.03),
        (75.73, 64.17, 38.34),
        (64.02, 50.12, 20.09),
        (78.05, 69.00, 41.81),
        (85.64, 79.39, 46.71),
    ],
    "stackfaq": [
        (95.14, 90.69, 75.81),
        (89.83, 81.56, 60.78),
        (86.74, 78.77, 53.85),
        (71.62, 56.99, 20.10),
        (85.01, 76.17, 62.62),
        (94.77, 89.49, 74.42),
    ],
}
# Likewise for the paper's four ABLATIONS.
PAPER_ABLATIONS = {
    "liu": [
        (86.22, 78.99, 56.67),
        (84.56, 76.89, 54.62),
        (87.74, 79.93, 57.39),
        (80.53, 70.94, 42.54),
    ],
    "huffpost": [
        (54.14, 39.53, 18.69),
        (54.09, 39.10, 17.53),
        (53.65, 38.86, 18.67),
        (51.81, 37.10, 16.48),
    ],
}
RETRIEVERS = {
    "generalised": "none: all classes",
    "bm25": "BM25",
    "original": "the original encoder",
    "trained": "the trained encoder",
}
# For each of RETRIEVERS, the accuracy and the milliseconds.
PAPER_RETRIEVAL = {
    "clinc150": [(76.23, 757), (74.80, 56), (70.55, 65), (75.58, 65)],
    "liu": [(57.66, 315), (54.97, 55), (52.93, 60), (56.21, 60)],
    "amazon": [(49.46, 1630), (44.76, 58), (31.09, 70), (46.80, 70)],
}


def tables(results: Results, steps: dict[str, int]) -> list[str]:
    def runs(dataset: str, method: str) -> list[Fields]:
        return results.find(stage="test", dataset=dataset, method=method, steps=steps[dataset])

    def cells(rows: list[Fields], paper: Sequence[float | None]) -> list[str]:
        return [summary(rows, *pair) for pair in zip(SETTINGS, paper, strict=True)]

    made = []
    for dataset, figures in PAPER.items():
        lines = [
            [method, len(runs(dataset, method)), *cells(runs(dataset, method), paper)]
            for method, paper in zip(METHODS, figures, strict=True)
        ]
        made.append(table(TITLES[dataset], ["method", "runs", *SETTINGS], lines))

    lines = []
    for dataset, figures in PAPER_ABLATIONS.items():
        # Splits differ more than ablations do, so the whole model stands here on their splits alone.
        splits = {row["split"] for method in ABLATIONS for row in runs(dataset, method)}
        papers: list[Sequence[float | None]] = [PAPER[dataset][0], *figures, [None] * len(SETTINGS)]
        for method, paper in zip(["MGIMN", *ABLATIONS], papers, strict=True):
            rows = [row for row in runs(dataset, method) if row["split"] in splits]
            lines.append([dataset, method, *cells(rows, paper)])
    made.append(table("Table 5, the ablations:", ["data", "method", *SETTINGS], lines))

    lines = []
    for dataset, pairs in PAPER_RETRIEVAL.items():
        rows = runs(dataset, "MGIMN")
        for (field, name), (accuracy, ms) in zip(RETRIEVERS.items(), pairs, strict=True):
            lines.append(
                [dataset, name, summary(rows, field, accuracy), f"{summary(rows, f'{field}_ms')} ({ms})"]
            )
    header = ["data", "retriever", "accuracy", "ms a query"]
    return [*made, table("Table 6, retrieve then classify:", header, lines)]
