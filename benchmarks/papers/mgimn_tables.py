"""What the MGIMN paper compares and reports, and our runs set beside it."""

from benchmarks.papers.results import Fields, Results, summary, table

METHODS: dict[str, tuple[str, Fields]] = {
    "MGIMN": ("mgimn", {}),
    "Proto": ("proto", {}),
    "Matching": ("matching", {}),
    "Induction": ("induction", {}),
    "Proto-HATT": ("proto-hatt", {}),
    "MLMAN": ("mlman", {}),
}
ABLATIONS: dict[str, tuple[str, Fields]] = {
    "no-episode": ("mgimn", {"levels": ["instance", "class"]}),
    "no-class": ("mgimn", {"levels": ["instance", "episode"]}),
    "no-instance": ("mgimn", {"levels": ["class", "episode"]}),
    "no-interaction": ("mgimn", {"levels": []}),
}
ABLATED = ("liu", "huffpost")
SETTINGS = ("5-way", "10-way", "generalised")
TITLES = {
    "clinc150": "Table 2, clinc150 (the paper's OOS):",
    "liu": "Tables 2 and 5, Liu:",
    "huffpost": "Tables 4 and 5, HuffPost:",
    "amazon": "Table 3, Amazon (160 classes against the paper's 318, so not comparable):",
    "stackfaq": "Table 2, StackFAQ (the paper's figures are of FaqIr, so not comparable):",
}
# For each of METHODS and then of ABLATIONS, the three SETTINGS.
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
        (86.22, 78.99, 56.67),
        (84.56, 76.89, 54.62),
        (87.74, 79.93, 57.39),
        (80.53, 70.94, 42.54),
    ],
    "huffpost": [
        (54.98, 40.12, 19.61),
        (51.57, 36.74, 16.47),
        (49.77, 34.28, 14.18),
        (44.69, 29.35, 10.40),
        (51.23, 36.65, 16.06),
        (52.76, 38.22, 16.78),
        (54.14, 39.53, 18.69),
        (54.09, 39.10, 17.53),
        (53.65, 38.86, 18.67),
        (51.81, 37.10, 16.48),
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


def tables(results: Results, steps: int) -> list[str]:
    made = []
    for dataset, figures in PAPER.items():
        lines = []
        for method, paper in zip([*METHODS, *ABLATIONS], figures, strict=False):
            rows = results.find(stage="test", dataset=dataset, method=method, steps=steps)
            cells = [summary(rows, *pair) for pair in zip(SETTINGS, paper, strict=True)]
            lines.append([method, len(rows), *cells])
        made.append(table(TITLES[dataset], ["method", "runs", *SETTINGS], lines))
    lines = []
    for dataset, pairs in PAPER_RETRIEVAL.items():
        rows = results.find(stage="test", dataset=dataset, method="MGIMN", steps=steps)
        for (field, name), (accuracy, ms) in zip(RETRIEVERS.items(), pairs, strict=True):
            lines.append(
                [dataset, name, summary(rows, field, accuracy), f"{summary(rows, f'{field}_ms')} ({ms})"]
            )
    header = ["data", "retriever", "accuracy", "ms a query"]
    return [*made, table("Table 6, retrieve then classify:", header, lines)]
