"""The checks that `intently evaluate` runs for CI, and their report as JUnit XML."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from intently.quality.scores import Prediction
from intently.schemas.evaluation import Evaluation


class Check(NamedTuple):
    group: str
    name: str
    failure: str | None


class Result(NamedTuple):
    """Of one query, as an earlier run's JSON keeps it."""

    text: str
    expected: list[str]
    given: list[str]

    @classmethod
    def of(cls, prediction: Prediction) -> "Result":
        if prediction.labels is not None:
            return cls(prediction.text, sorted(prediction.labels), sorted(prediction.given))
        expected = [prediction.label] if prediction.label else []
        return cls(prediction.text, expected, [prediction.first] if prediction.answered else [])

    @property
    def is_right(self) -> bool:
        return self.expected == self.given

    def described(self) -> str:
        given, expected = (
            " + ".join(map(repr, labels)) or "no label" for labels in (self.given, self.expected)
        )
        return f"{self.text[:200]!r} gets {given}, and should get {expected}"


def floor_checks(evaluation: Evaluation, floors: Mapping[str, float | None]) -> Iterator[Check]:
    point = evaluation.at_threshold
    values = dict(evaluation) | {"coverage": point.coverage, "precision": point.precision}
    for name, floor in floors.items():
        if floor is None:
            continue
        if name == "class_recall":
            tested = [one for one in evaluation.classes if one.support]
            yield from (_floor(f"the recall of {one.label!r}", one.answered_right, floor) for one in tested)
            if not tested:
                yield _floor(name, None, floor)
        else:
            yield _floor(name, values[name], floor)


def label_checks(evaluation: Evaluation) -> Iterator[Check]:
    for label in evaluation.unknown_labels:
        yield Check("labels", label, f"the test label {label!r} is no class.")


def required_checks(results: Sequence[Result]) -> Iterator[Check]:
    for one in results:
        yield Check("must pass", one.text[:200], None if one.is_right else f"{one.described()}.")


def regressions(results: Sequence[Result], baseline: Sequence[Result]) -> list[Result]:
    """The queries that the baseline got right, and that are now wrong."""
    was_right = {(one.text, *one.expected) for one in baseline if one.is_right}
    return [one for one in results if not one.is_right and (one.text, *one.expected) in was_right]


def baseline_checks(results: Sequence[Result], baseline: Sequence[Result], allowed: int) -> Iterator[Check]:
    if not {one.text for one in results} & {one.text for one in baseline}:
        yield Check("baseline", "shared queries", "the baseline was asked none of these queries.")
    worse = regressions(results, baseline)
    if len(worse) <= allowed:
        yield Check("baseline", "no query got worse", None)
    else:
        yield from (Check("baseline", one.text[:200], f"got worse: {one.described()}.") for one in worse)


def junit_xml(project: str, checks: Sequence[Check]) -> bytes:
    def legal(text: str) -> str:
        return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)

    counts = {"tests": str(len(checks)), "failures": str(sum(one.failure is not None for one in checks))}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=f"intently {project}", errors="0")
    for group, name, failure in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=legal(name))
        if failure is not None:
            ElementTree.SubElement(case, "failure", message=legal(failure))
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _floor(name: str, value: float | None, floor: float) -> Check:
    if value is None:
        return Check("floors", name, f"{name} has a floor, but no example was asked that measures it.")
    return Check(
        "floors", name, f"{name} is {value:.4f}, below the floor of {floor}." if value < floor else None
    )
