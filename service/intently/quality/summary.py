"""An evaluation in words, for the terminal and the report alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from pydantic_core import to_json

from intently.quality.evaluation import EvaluationRun
from intently.quality.scores import compare
from intently.schemas.evaluation import Comparison, Evaluation

SIGNIFICANT = 0.05
WORTH_SCALING = 0.01


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


_FIGURES: dict[str, Callable[[Evaluation], str]] = {
    "Accuracy": lambda result: percent(result.accuracy),
    "Macro F1": lambda result: percent(result.macro_f1),
    "Micro F1": lambda result: percent(result.micro_f1),
    "Threshold": lambda result: f"{result.at_threshold.threshold:.2f}",
    "Precision of the answers": lambda result: percent(result.at_threshold.precision),
    "In scope and answered": lambda result: percent(result.at_threshold.coverage),
    "Out of scope and refused": lambda result: percent(result.out_of_scope_recall),
    "Calibration error": lambda result: percent(result.calibration.error),
}


@dataclass(frozen=True)
class Findings:
    evaluation: Evaluation
    baseline: Evaluation | None = None
    comparison: Comparison | None = None

    @classmethod
    def of(cls, evaluated: EvaluationRun, baseline: EvaluationRun | None = None) -> Self:
        if baseline is None:
            return cls(evaluated.evaluation)
        return cls(
            evaluated.evaluation, baseline.evaluation, compare(evaluated.predictions, baseline.predictions)
        )

    def as_json(self, **more: object) -> str:
        """What POST /evaluate answers, with `baseline` and `comparison` if there are two models."""
        compared = {"baseline": self.baseline, "comparison": self.comparison} if self.baseline else {}
        return to_json(dict(self.evaluation) | compared | more).decode()

    def headline(self) -> str:
        result = self.evaluation
        method = "A test set of" if result.method == "test_set" else "Cross-validation on"
        return (
            f"{method} {result.examples:,} examples, {result.out_of_scope:,} of them out of scope. "
            f"Project {result.project}, revision {result.revision}."
        )

    def figures(self) -> list[list[str]]:
        """A table with a column for each model. The first row is its header."""
        results = [self.evaluation, *([self.baseline] if self.baseline else [])]
        rows = [[name, *map(figure, results)] for name, figure in _FIGURES.items()]
        if self.evaluation.groups:
            rows.append(["Given the right group", *(percent(result.group_accuracy) for result in results)])
        return [["Model", *(result.model for result in results)], *rows]

    def remarks(self) -> list[str]:
        result, remarks = self.evaluation, []
        if self.baseline and (compared := self.comparison):
            prediction = "more than chance" if compared.p_value < SIGNIFICANT else "within chance"
            remarks.append(
                f"Against {self.baseline.model}, {result.model} fixes {compared.fixed:,} and breaks "
                f"{compared.broken:,}: {prediction} (McNemar's test, p = {compared.p_value:.2g})."
            )
        wanted = f"a precision of {percent(result.wanted_precision)}"
        if point := result.suggested:
            remarks.append(
                f"A threshold of {point.threshold:.2f} gives {wanted}, and answers "
                f"{percent(point.coverage)} of what is in scope."
            )
        else:
            remarks.append(f"No threshold gives {wanted}.")
        scaling = result.suggested_scaling
        if scaling and scaling.error <= result.calibration.error - WORTH_SCALING:
            remarks.append(
                "If live queries are like these, set the project's confidence_slope to "
                f"{scaling.confidence_slope:g} and confidence_intercept to {scaling.confidence_intercept:g}: "
                f"the calibration error would be {percent(scaling.error)}."
            )
        warnings = [
            *result.suggestion_warnings,
            *result.warnings,
            *(self.baseline.warnings if self.baseline else []),
        ]
        return remarks + list(dict.fromkeys(warnings))
