from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from intently.schemas.classify import SentText
from intently.schemas.common import ClassName, Input, Output, ProjectName
from intently.schemas.review import Feedback
from intently.schemas.transfer import FileOptions, SkippedEntry
from intently_models.engine.answer import Ranked


class UploadOptions(FileOptions):
    project: ProjectName | None = None
    """By default the key's own project, else `default`."""
    progress: bool = False
    """Answer with lines of JSON while the upload runs, as `/import` does."""
    cancel_on_disconnect: bool = False
    """Store nothing if the client leaves before the upload is committed."""


class UploadReport(Output):
    format: str
    received: int
    """Texts, with their repeats."""
    added: int
    """Queries that the project did not have."""
    repeats: int
    """The others, each of which adds to a query's `count`."""
    redacted: int
    """Texts in which personal data was masked."""
    skipped: list[SkippedEntry]
    """The first 1,000."""
    skipped_total: int
    total: int
    """Queries that the project has now."""
    revision: int


class DiscoverRequest(Input):
    groups: int | None = Field(None, ge=1, le=2000)
    """How many to make. By default, as many as fit best."""
    limit: int | None = Field(None, ge=0)
    """List only so many queries of each group."""


class GroupedQuery(Output):
    id: int
    text: str
    count: int
    outlier: bool
    """It is much less like the group than the others are."""


class DiscoveredGroup(Output):
    name: str
    size: int
    nearest_class: str | None
    """The class that it really is, if there is one. Its queries are then those that were unsure."""
    trend: Literal["new", "growing", "steady"]
    """Of its share of the logged queries that first came in the last seven days, against its share before."""
    recent: int
    """How often the logged queries that first came in those days were asked."""
    queries: list[GroupedQuery]
    """The most typical first."""


class Discovery(Output):
    groups: list[DiscoveredGroup]
    """The largest first."""
    queries: int
    """That were searched."""


class NextQuery(Output):
    id: int
    text: str
    count: int
    ranking: list[Ranked]
    feedback: Feedback | None


class NextQueries(Output):
    items: list[NextQuery]
    """The one that would teach most first."""
    total: int
    """Queries that wait."""


class FeedbackRequest(Input):
    id: Annotated[str, Field(max_length=100)] | None = None
    """The answer's."""
    text: SentText | None = None
    """The query. With it, the query waits in the inbox even if it was not logged."""
    label: ClassName | None
    """What the answer should have been. Null is out of scope."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.id is None and self.text is None:
            raise ValueError("send the answer's `id`, or the query's `text`")
        return self


class FeedbackReceipt(Output):
    given: str | None
    """The label that the answer had."""
    correct: bool
    in_inbox: bool
    """Whether the query waits for review. A query that was logged a moment ago may follow."""


class Figures(Output):
    """A share of nothing is null."""

    queries: int
    answered: float | None
    ambiguous: float | None
    refused: float | None
    mean_confidence: float | None
    feedback: int
    """Answers that got feedback."""
    precision: float | None
    """Of those that had a label, the share that feedback agrees with."""


class ClassFigures(Figures):
    label: str | None
    """The class that ranked first. Null if there was none, and for feedback on refusals."""


class DayFigures(Figures):
    day: date
    """In UTC."""
    classes: list[ClassFigures]


class Stats(Figures):
    days: list[DayFigures]
    """The oldest first, with those that had no query."""
    classes: list[ClassFigures]
    """Over all the days, the most asked first."""
