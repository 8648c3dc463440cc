"""A worker exports models for the servers that have no PyTorch, also while it runs a job."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from intently.errors import Unavailable
from intently.registry.checked_export import export_in_child, pack_export
from intently.settings import Settings
from intently.store import archives, export_requests
from intently.store.database import Database
from intently_models.artifact.folder import unpack
from intently_models.errors import ModelError

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5


@contextmanager
def exporting(database: Database, settings: Settings) -> Iterator[None]:
    ending = threading.Event()

    def keep_exporting() -> None:
        while not ending.wait(POLL_SECONDS):
            with suppress(Unavailable):
                if request_id := _claim(database):
                    _answer(request_id, database, settings)

    # Nothing waits for it: an export that is under way ends with the process, and its server is told.
    threading.Thread(target=keep_exporting, name="exports", daemon=True).start()
    try:
        yield
    finally:
        ending.set()


def _claim(database: Database) -> str | None:
    with database.read() as connection:  # an idle worker leaves SQLite's one write lock alone
        if not export_requests.any_waiting(connection):
            return None
    with database.write() as connection:
        return export_requests.claim(connection)


def _answer(request_id: str, database: Database, settings: Settings) -> None:
    log.info("Exporting a model for a server that has no PyTorch")
    with database.read() as connection:
        archive = archives.read(connection, request_id, archives.MODEL_FOLDER)
    export, complaint = b"", None
    try:
        with TemporaryDirectory(prefix="intently-") as scratch:
            folder, exported = Path(scratch, "model"), Path(scratch, "exported")
            unpack(archive, folder)
            export_in_child(folder, exported, settings)
            export = pack_export(exported)
    except ModelError as error:
        complaint = str(error)
    except OSError as error:
        complaint = f"The worker that exports the model could not use its disk: {error.strerror}."
    with database.write() as connection:
        export_requests.finish(connection, request_id, export, complaint)
