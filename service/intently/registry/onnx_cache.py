"""A stored model is exported to ONNX once. Other machines take the result from the database.

Only what our own export wrote gets there: an upload holds weights and settings, never a graph.
"""

import hashlib
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import FileLock

from intently.errors import Unavailable
from intently.registry.checked_export import export_by_worker, pack_export, unpack_export
from intently.settings import Settings
from intently.store import onnx_exports as stored
from intently.store.database import Database
from intently_models.artifact.graphs import can_export
from intently_models.runtime import prepare


class OnnxCache:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        # Databases can share a cache. Each marks the folders that came from it, and removes only those.
        self._mark = f".from-{hashlib.sha256(str(database.url).encode()).hexdigest()[:12]}"

    def prepare(self, model_id: str, folder: Path) -> Path:
        """From the cache, else from the database, else by exporting. The database has it afterwards."""
        settings = self._settings
        prepared = prepare(folder, settings.cache_dir, settings.encoder_dir, partial(self._fetch, folder))
        with suppress(Unavailable):  # a full disk must not stop queries
            self._publish(model_id, prepared)
        self.sweep()
        return prepared

    def sweep(self) -> None:
        """Remove from the cache the models that the database no longer holds."""
        with suppress(Unavailable, OSError):  # the next sweep will
            marks = list(self._settings.cache_dir.glob(f"*{self._mark}"))
            with self._database.read() as connection:
                kept = stored.keys(connection)
            for mark in marks:
                if mark.stem not in kept:
                    with FileLock(mark.with_suffix(".lock")):
                        shutil.rmtree(mark.with_suffix(""), ignore_errors=True)
                        mark.unlink(missing_ok=True)

    def _fetch(self, folder: Path, prepared: Path) -> bool:
        with self._database.read() as connection:
            archive = stored.archive(connection, prepared.name)
        if archive is not None:
            prepared.with_suffix(self._mark).touch()
            unpack_export(archive, prepared)
        elif not can_export(folder):
            export_by_worker(folder, prepared, self._database, self._settings.model_check_seconds)
        return prepared.exists()

    def _publish(self, model_id: str, prepared: Path) -> None:
        with self._database.read() as connection:
            if not stored.is_wanted(connection, model_id, prepared.name):
                return
        archive = pack_export(prepared)
        with self._database.write() as connection:
            stored.add(connection, model_id, prepared.name, archive)
