"""A typed client for Intently's API. It needs only httpx and pydantic, and loads nothing of the server."""

from intently_client.answers import (
    Answer,
    BadText,
    Calibrated,
    Class,
    Evaluation,
    Example,
    Guarantee,
    ImportReport,
    Ranked,
    Requested,
)
from intently_client.client import AsyncClient, Client
from intently_client.history import Applied, Diff, Erasure, HistoryEntry, Promoted, Reverted
from intently_client.queries import FeedbackReceipt, Group, NextQuery, Stats, StoredQuery, UploadReport
from intently_client.transport import IntentlyError

__all__ = [
    "Answer",
    "Applied",
    "AsyncClient",
    "BadText",
    "Calibrated",
    "Class",
    "Client",
    "Diff",
    "Erasure",
    "Evaluation",
    "Example",
    "FeedbackReceipt",
    "Group",
    "Guarantee",
    "HistoryEntry",
    "ImportReport",
    "IntentlyError",
    "NextQuery",
    "Promoted",
    "Ranked",
    "Requested",
    "Reverted",
    "Stats",
    "StoredQuery",
    "UploadReport",
]
