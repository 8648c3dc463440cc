"""The server's answers and evaluations, which here also print readably, in a terminal and in a notebook."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from intently.quality.summary import Findings
from intently.schemas import evaluation
from intently_models import engine

MATRIX_CLASSES = 12  # with more, the largest confusions are listed in place of the matrix
NO_CLASS = "(none)"

Table = Sequence[Sequence[str]]  # the first row is the header
Block = str | Table


class _Readable:
    def _blocks(self) -> list[Block]:
        raise NotImplementedError

    def __str__(self) -> str:
        return "\n\n".join(block if isinstance(block, str) else _as_text(block) for block in self._blocks())

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{escape(block)}</p>" if isinstance(block, str) else _as_html(block)
            for block in self._blocks()
        )


class Answer(_Readable, engine.Answer):
    def _blocks(self) -> list[Block]:
        ranking = [[ranked.label, f"{ranked.confidence:.2f}"] for ranked in self.ranking]
        headline = f"{self.label} ({self.confidence:.2f})" if self.label else f"No label: {self.reason}"
        return [headline, *([[["class", "confidence"], *ranking]] if ranking else []), *self.warnings]


class Evaluation(_Readable, evaluation.Evaluation):
    def _blocks(self) -> list[Block]:
        findings = Findings(self)
        return [findings.headline(), findings.figures(), self._confusion(), *findings.remarks()]

    def _confusion(self) -> Table:
        counts = Counter({(cell.label, cell.predicted): cell.count for cell in self.confusion})
        labels = sorted({label for pair in counts for label in pair}, key=lambda label: (not label, label))
        if len(labels) > MATRIX_CLASSES:
            cells = [[c.label or NO_CLASS, c.predicted or NO_CLASS, str(c.count)] for c in self.confused]
            return [["label", "taken for", "count"], *cells]
        rows = [[row or NO_CLASS, *(str(counts[row, column]) for column in labels)] for row in labels]
        return [["label \\ taken for", *(label or NO_CLASS for label in labels)], *rows]


def _as_text(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]) for first, *others in table
    )


def _as_html(table: Table) -> str:
    header, *rows = table
    lines = ["".join(f"<th>{escape(cell)}</th>" for cell in header)]
    lines += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
