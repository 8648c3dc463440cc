"""An evaluation as one HTML file, with no script and nothing to fetch."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from intently.quality.plots import calibration_plot, confusion_plot, threshold_plot
from intently.quality.summary import Findings, percent

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_KINDS = {"wrong_class": "wrong class", "accepted": "not refused", "refused": "right, but refused"}


def render(findings: Findings) -> str:
    result = findings.evaluation
    header, *figures = findings.figures()
    remarks = "".join(f"<li>{escape(remark)}</li>" for remark in findings.remarks())
    parts = [
        f"<h1>Evaluation of {escape(result.project)}</h1><p>{escape(findings.headline())}</p>",
        f'<div class="pair">{_table(header, figures, numbers_from=1)}<ul>{remarks}</ul></div>',
        f'<div class="pair"><section><h2>Threshold</h2>{threshold_plot(result)}</section>'
        f"<section><h2>Calibration</h2>{calibration_plot(result)}</section></div>",
    ]
    if result.confused:
        parts += [
            "<h2>The most confused classes</h2><p>A row is the label, and a column the prediction.</p>",
            confusion_plot(result),
        ]
    parts += ["<h2>Classes</h2><p>The weakest first.</p>", _classes(findings)]
    if result.mistakes:
        rows = (
            [one.text, one.label, one.predicted, _KINDS[one.kind], f"{one.confidence:.2f}"]
            for one in result.mistakes
        )
        parts += [
            f"<h2>Mistakes</h2><p>{len(result.mistakes):,} of {result.mistakes_total:,}, "
            "the most confident first.</p>",
            _table(["Text", "Label", "Ranked first", "Kind", "Confidence"], rows, numbers_from=4),
        ]
    style = files("intently.quality").joinpath("report.css").read_text(encoding="utf-8")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>Evaluation of {escape(result.project)}</title><style>{style}</style>"
        f"<main>{''.join(parts)}</main></html>\n"
    )


def _classes(findings: Findings) -> str:
    header = ["Class", "Examples", "Precision", "Recall", "F1"]
    before = {one.label: one.f1 for one in findings.baseline.classes} if findings.baseline else None
    rows = []
    for one in findings.evaluation.classes:
        rows.append([one.label, f"{one.support:,}", *map(percent, (one.precision, one.recall, one.f1))])
        if before is not None:
            rows[-1].append(f"{100 * (one.f1 - before.get(one.label, 0)):+.1f}")
    return _table(header if before is None else [*header, "F1 over the baseline"], rows, numbers_from=1)


def _table(header: Sequence[str], rows: Iterable[Sequence[str | None]], numbers_from: int) -> str:
    def row(tag: str, cells: Sequence[str | None]) -> str:
        shown = ("<em>out of scope</em>" if cell is None else escape(cell) for cell in cells)
        styles = ['dir="auto"'] * numbers_from + ['class="number"'] * (len(cells) - numbers_from)
        return "<tr>" + "".join(f"<{tag} {s}>{cell}</{tag}>" for s, cell in zip(styles, shown, strict=True))

    body = "".join(row("td", cells) for cells in rows)
    return f'<div class="table" tabindex="0"><table><thead>{row("th", header)}<tbody>{body}</table></div>'
