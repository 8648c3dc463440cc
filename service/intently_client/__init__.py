"""A typed client for Intently's API. It needs only httpx and pydantic, and loads nothing of the server."""

from intently_client.answers import (
    Answer,
    BadText,
    Class,
    Evaluation,
    Example,
    ImportReport,
    Ranked,
    Requested,
)
from intently_client.client import AsyncClient, Client
from intently_client.transport import IntentlyError

__all__ = [
    "Answer",
    "AsyncClient",
    "BadText",
    "Class",
    "Client",
    "Evaluation",
    "Example",
    "ImportReport",
    "IntentlyError",
    "Ranked",
    "Requested",
]
