from dataclasses import fields

from pydantic import Field

from intently.schemas.common import Input, Output, Retriever, Threshold
from intently_models.engine.project import ProjectState
from intently_models.scoring.platt import INTERCEPTS, SLOPES


class ProjectPatch(Input):
    """Only the fields that are sent change."""

    threshold: Threshold | None = None
    """Null returns to the model's own."""
    retriever: Retriever = "faiss"
    log_queries: bool = False
    """Keep unsure queries for review."""
    log_retention_days: int = Field(30, ge=1, le=3650)
    log_sample: float = Field(0, ge=0, le=1, allow_inf_nan=False)
    """The share of confident answers that are logged as well."""
    log_redact: bool = True
    """Mask personal data in logged and uploaded queries."""
    multi_label: bool = False
    """Labels overlap: a text that is stored in several classes has all of them."""
    history_days: int = Field(90, ge=0, le=3650)
    """How long a write can be seen and undone. Lowering it deletes older history; 0 keeps none."""
    confidence_slope: float = Field(1, ge=SLOPES[0], le=SLOPES[1], allow_inf_nan=False)
    """Multiplies the log odds of each confidence. POST /calibrate fits it to labelled queries."""
    confidence_intercept: float = Field(0, ge=INTERCEPTS[0], le=INTERCEPTS[1], allow_inf_nan=False)
    """Is then added to them."""
    out_of_scope_share: float | None = Field(None, ge=0, le=0.9, allow_inf_nan=False)
    """The share of queries that fit no class. Null returns to the model's own assumption."""


# The settings that the engine reads.
ANSWER_SETTINGS = tuple(
    field.name for field in fields(ProjectState) if field.name in ProjectPatch.model_fields
)


class Guarantee(Output):
    """With 90% certainty, at least `precision` of the labels given to queries like the sample's are right."""

    precision: float
    """What was asked for, and is promised."""
    lower_bound: float
    """The sample's own 90% lower bound at the threshold. It is never below `precision`."""
    coverage: float
    """The share of all the sample's queries that get a label."""
    queries: int
    """How many of the sample counted."""
    revision: int
    """The write that gave it."""
    stale: bool
    """A later write, or another model, may have changed an answer. Then nothing is promised."""


class ProjectDetails(Output):
    id: int
    """A project that is deleted and made again gets another."""
    name: str
    revision: int
    class_count: int
    model: str
    """The id of the model that answers for this project."""
    threshold: float | None
    retriever: Retriever
    log_queries: bool
    log_retention_days: int
    log_sample: float
    log_redact: bool
    multi_label: bool
    history_days: int
    confidence_slope: float
    confidence_intercept: float
    out_of_scope_share: float | None
    guarantee: Guarantee | None
    """Of the last POST /calibrate."""


class Info(Output):
    version: str
    project: str
    revision: int
    model: str
    encoder: str
    matcher: str
    threshold: float
    """The model's, on the project's scale. It applies unless the request, class or project sets one."""
    shortlist_size: int
    support_size: int
    device: str
    threads: int
    limits: dict[str, int]
