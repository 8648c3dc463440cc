from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.accuracy.figures import reliability
from benchmarks.accuracy.runs import Result


def plot_confidence(results: Mapping[str, Sequence[Result]], path: Path) -> None:
    """A reliability diagram, and accuracy against coverage. An answer to an out-of-scope query is wrong."""
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    diagram, coverage = figure.subplots(1, 2)
    diagram.plot([0, 100], [0, 100], color="0.7", linestyle="--", linewidth=1)
    for name, own in results.items():
        _, confidence, right = reliability(own)
        diagram.plot(100 * confidence, 100 * right, marker="o", markersize=3, label=name)
        surest_first = [one.right for one in sorted(own, key=lambda one: -one.confidence)]
        taken = np.arange(1, len(own) + 1)
        shown = slice(len(own) // 20, None)  # the first few are noise
        coverage.plot((100 * taken / len(own))[shown], (100 * np.cumsum(surest_first) / taken)[shown])
    diagram.set(title="Reliability", xlabel="confidence, %", ylabel="right, %")
    coverage.set(title="Accuracy against coverage", xlabel="queries answered, %", ylabel="right, %")
    diagram.legend(frameon=False)
    for axes in (diagram, coverage):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.93")
    figure.savefig(path, dpi=110)
