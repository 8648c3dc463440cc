from pydantic import Field

from intently.schemas.common import Input, Output, Retriever, Threshold


class ProjectPatch(Input):
    """Only the fields that are sent change."""

    threshold: Threshold | None = None
    """Null returns to the model's own."""
    retriever: Retriever = "faiss"
    log_queries: bool = False
    """Keep unsure queries for review."""
    log_retention_days: int = Field(30, ge=1, le=3650)


class ProjectDetails(Output):
    name: str
    revision: int
    class_count: int
    model: str
    """The id of the model that answers for this project."""
    threshold: float | None
    retriever: Retriever
    log_queries: bool
    log_retention_days: int


class Info(Output):
    version: str
    project: str
    revision: int
    model: str
    encoder: str
    matcher: str
    threshold: float
    """The model's own: it applies unless the request, the class or the project sets one."""
    shortlist_size: int
    support_size: int
    device: str
    threads: int
    limits: dict[str, int]
