"""The report's plots, as SVG that its style sheet colours."""

from collections import Counter
from collections.abc import Iterable
from html import escape

from intently.schemas.evaluation import Evaluation

WIDTH, HEIGHT = 420, 290
LEFT, RIGHT, TOP, BOTTOM = 46, 408, 20, 248
MATRIX_CLASSES = 20
CELL, LABEL_SPACE, LABEL_LENGTH = 28, 210, 30
SERIES = {
    "precision": "Precision",
    "coverage": "In scope and answered",
    "out_of_scope_recall": "Out of scope and refused",
}


def threshold_plot(result: Evaluation) -> str:
    parts, legend = [], []
    for field, title in SERIES.items():
        points = [(one.threshold, y) for one in result.curve if (y := getattr(one, field)) is not None]
        if points:
            parts.append(_line(points, field))
            legend.append(f'<span class="{field}">{title}</span>')
    now = result.at_threshold.threshold
    parts += [_line([(now, 0), (now, 1)], "guide"), _text(_x(now), TOP - 7, f"now {now:.2f}", "middle")]
    return (
        _frame("What each threshold gives", "Threshold", parts) + f'<p class="legend">{"".join(legend)}</p>'
    )


def calibration_plot(result: Evaluation) -> str:
    bins = result.calibration.bins
    parts = [_line([(0, 0), (1, 1)], "guide"), _line([(b.confidence, b.accuracy) for b in bins], "precision")]
    for one in bins:
        radius = 2.5 + 10 * (one.count / result.examples) ** 0.5
        parts.append(
            f'<circle cx="{_x(one.confidence):.1f}" cy="{_y(one.accuracy):.1f}" r="{radius:.1f}">'
            f"<title>{one.count:,} examples, {one.accuracy:.0%} right</title></circle>"
        )
    legend = '<p class="legend">How often the first class is right. Larger dots hold more examples.</p>'
    return _frame("Accuracy by confidence", "Confidence", parts) + legend


def confusion_plot(result: Evaluation) -> str:
    """Of the classes in the largest confusions: a thousand classes would show nothing."""
    confused = (cell for cell in result.confusion if cell.label != cell.predicted)
    labels = list(dict.fromkeys(label for cell in confused for label in (cell.label, cell.predicted)))
    places = {label: place for place, label in enumerate(labels[:MATRIX_CLASSES])}
    totals = Counter[str | None]()
    for cell in result.confusion:
        totals[cell.label] += cell.count

    side = CELL * len(places)
    parts = [f'<rect class="ground" x="{LABEL_SPACE}" width="{side}" height="{side}"/>']
    for label, place in places.items():
        name = "(out of scope)" if label is None else label
        name = name if len(name) <= LABEL_LENGTH else name[: LABEL_LENGTH - 1] + "…"
        middle = (place + 0.5) * CELL
        parts.append(_text(LABEL_SPACE - 8, middle + 4, name, "end"))
        turn = f"translate({LABEL_SPACE + middle + 4} {side + 10}) rotate(-50)"
        parts.append(f'<g transform="{turn}">{_text(0, 0, name, "end")}</g>')
    for cell in result.confusion:
        if cell.label in places and cell.predicted in places:
            x, y = LABEL_SPACE + places[cell.predicted] * CELL, places[cell.label] * CELL
            style = "right" if cell.label == cell.predicted else "wrong"
            parts.append(
                f'<rect class="{style}" x="{x + 1}" y="{y + 1}" '
                f'width="{CELL - 2}" height="{CELL - 2}" rx="3" '
                f'opacity="{0.15 + 0.55 * cell.count / totals[cell.label]:.2f}"/>'
                + _text(x + CELL / 2, y + CELL / 2 + 4, str(cell.count), "middle", "count")
            )
    return _svg("Confusion matrix", LABEL_SPACE + side + 4, side + 170, parts)


def _x(share: float) -> float:
    return LEFT + share * (RIGHT - LEFT)


def _y(share: float) -> float:
    return BOTTOM - share * (BOTTOM - TOP)


def _line(points: Iterable[tuple[float, float]], style: str) -> str:
    path = " ".join(f"{_x(x):.1f},{_y(y):.1f}" for x, y in points)
    return f'<polyline class="{style}" points="{path}"/>'


def _text(x: float, y: float, content: str, anchor: str, style: str = "label") -> str:
    return f'<text class="{style}" x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(content)}</text>'


def _frame(title: str, x_title: str, parts: list[str]) -> str:
    axes = [_text(_x(0.5), HEIGHT - 6, x_title, "middle")]
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        axes += [
            _line([(0, tick), (1, tick)], "grid"),
            _text(LEFT - 8, _y(tick) + 4, f"{tick:.0%}", "end"),
            _text(_x(tick), BOTTOM + 18, f"{tick:g}", "middle"),
        ]
    return _svg(title, WIDTH, HEIGHT, axes + parts)


def _svg(title: str, width: int, height: int, parts: list[str]) -> str:
    size = f'width="{width}" viewBox="0 0 {width} {height}"'
    return f'<svg role="img" aria-label="{title}" {size}>{"".join(parts)}</svg>'
