from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from intently.schemas.common import Input, Output

JobKind = Literal["retrain", "activate"]
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ModelKind = Literal["built_in", "configured", "uploaded", "retrained"]
ModelId = Annotated[str, Field(max_length=200)]


class RetrainOptions(Input):
    steps: int | None = Field(None, ge=1, le=100_000)
    """Optimiser steps in each stage. By default, the recipe's own."""
    seed: int = Field(0, ge=0, lt=2**32)
    activate: bool = True
    """Switch to the new model if the gate accepts it. Otherwise it is only stored."""
    use_queries: bool | None = None
    """By default it also learns from uploaded queries. `true` adds the logged ones, and `false` uses none."""


class GateFigures(Output):
    accuracy: float
    log_loss: float


class JobMetrics(Output):
    """The gate's verdict: the active model and the recipe's result, on examples that were held out."""

    accepted: bool
    reason: str
    held_out: int
    before: GateFigures | None = None
    """Null, as is `after`, if the project is too small to judge."""
    after: GateFigures | None = None
    queries: int = 0
    """Unlabelled queries that it was given."""
    guessed: int | None = None
    """Of those, the ones that the model learnt from, under a guessed label. Null until it is trained."""
    newest_example: int | None = None
    """The highest id among the examples that it saw."""
    seconds: dict[str, float] = Field(default_factory=dict)
    """What each `stage` of the job has taken so far, in the order in which they began. A model has none."""


class Job(Output):
    id: int
    kind: JobKind
    status: JobStatus
    progress: float
    """From 0 to 1."""
    stage: str | None
    """What a running job is doing, in a few words."""
    message: str | None
    """Why it waits, as when no worker is alive, or why it ended without a switch."""
    options: RetrainOptions | None
    base: str | None
    """The model that a retrain starts from."""
    metrics: JobMetrics | None
    model: str | None
    """The model that it made, or that it switches to."""
    activated: bool
    error: str | None
    attempts: int
    device: str | None
    """What it trains on."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class ModelDetails(Output):
    id: str
    kind: ModelKind
    """A `configured` model is a folder that a server was given with `--model`."""
    active: bool
    previous: bool
    """It was active before the active one: a rollback activates it."""
    default: bool
    """It answers for projects that have not chosen a model."""
    base: str | None
    """The model that it was retrained from."""
    encoder: str
    matcher: str
    fingerprint: str
    """A hash of its files. Unlike the id, it is the same in every project and database."""
    created_at: datetime | None
    """Null for a built-in model."""
    job: int | None
    """The job that made it."""
    metrics: JobMetrics | None
