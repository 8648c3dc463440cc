"""What the routes for unlabelled queries answer."""

from datetime import date

from intently_client.answers import Ranked, Result, Skipped


class UploadReport(Result):
    received: int
    added: int
    repeats: int
    skipped: list[Skipped]
    skipped_total: int
    total: int


class StoredQuery(Result):
    id: int
    text: str
    count: int


class Group(Result):
    name: str
    size: int
    nearest_class: str | None
    queries: list[StoredQuery]


class NextQuery(StoredQuery):
    ranking: list[Ranked]


class FeedbackReceipt(Result):
    given: str | None
    correct: bool
    in_inbox: bool


class Figures(Result):
    queries: int
    answered: float | None
    ambiguous: float | None
    refused: float | None
    mean_confidence: float | None
    feedback: int
    precision: float | None


class ClassFigures(Figures):
    label: str | None


class DayFigures(Figures):
    day: date
    classes: list[ClassFigures]


class Stats(Figures):
    days: list[DayFigures]
    classes: list[ClassFigures]
