"""Erasing a person's data: from the database, from its files, and from every process's memory."""

from collections.abc import Callable
from dataclasses import replace

from intently.schemas.common import Target
from intently.schemas.history import Erasure
from intently.store import models as stored_models
from intently.store import projects
from intently.store.database import Database
from intently.store.erasure import Erased, Needle, erase
from intently.store.write import writing


class Eraser:
    def __init__(
        self, database: Database, flush_log: Callable[[], None], forget: Callable[[str], None]
    ) -> None:
        """`forget` drops all that this process holds of a project in memory."""
        self._database = database
        self._flush_log = flush_log
        self._forget = forget
        self._seen: dict[str, int] = {}

    def run(self, target: Target, containing: str, dry_run: bool = False) -> Erasure:
        self._flush_log()
        with writing(self._database, target, create=False, dry_run=dry_run) as write:
            erased = erase(write, Needle(containing))
            note = (
                f"Erased {len(erased.examples):,} of the examples, and {len(erased.queries):,} of the queries"
            )
            write.origin = replace(write.origin, action="erase", note=note)
            entries = stored_models.available(write.connection, write.project.id)
        warnings = []
        if erased.names:
            warnings.append(
                f"It is also in the names of classes, such as {erased.names[0]!r}, which clients depend on. "
                "Rename them, and set history_days to 0 to drop their old names."
            )
        if not dry_run:
            self._forget(target.project)
            if not self._database.compact():
                warnings.append(
                    "A long read keeps SQLite's log in use. The text leaves the log once that ends."
                )
        return Erasure(
            examples=len(erased.examples),
            queries=len(erased.queries),
            history=erased.history_items,
            classes=erased.classes,
            models=[entry.id for entry in entries if _may_have_seen(entry, erased)],
            warnings=warnings,
            dry_run=dry_run,
            revision=write.project.revision - dry_run,
        )

    def follow(self) -> None:
        """Forget the projects that another process has erased from."""
        with self._database.read() as connection:
            erasures = projects.erasures(connection)
        for name, _ in erasures.items() - self._seen.items():
            self._forget(name)
        self._seen = erasures


def _may_have_seen(entry: stored_models.Entry, erased: Erased) -> bool:
    """A retrain notes the newest example that it saw. Of a model from elsewhere, nothing is known."""
    examples, record = erased.examples + erased.past_examples, entry.record
    if entry.project_id is None or not (examples or erased.queries or erased.classes):
        return False
    newest = (record.metrics or {}).get("newest_example") if record.job_id else None
    used_queries = bool((record.metrics or {}).get("queries"))
    return newest is None or used_queries or erased.classes > 0 or any(key <= newest for key in examples)
