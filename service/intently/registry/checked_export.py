"""Exporting a model that may be bad: in a child process, or by a worker where PyTorch is lacking."""

import io
import time
import zipfile
from contextlib import suppress
from pathlib import Path

from intently.errors import Unavailable
from intently.process import children
from intently.settings import Settings
from intently.store import archives, export_requests, jobs
from intently.store.database import Database
from intently_models.artifact.extra import INSTALL_EXTRA
from intently_models.artifact.folder import pack
from intently_models.errors import ModelError

POLL_SECONDS = 0.25
GRACE_SECONDS = 60  # for the server to read a result that came at the last moment


class NoExporter(ModelError):
    def __init__(self) -> None:
        super().__init__(
            "Exporting this model needs PyTorch, which neither this process nor a live worker has. Run "
            f"`{INSTALL_EXTRA}`, here or where `intently worker` runs. Or run `intently prepare --model` "
            "with it where that is installed, and copy the folder that it prints into INTENTLY_CACHE_DIR."
        )


def export_in_child(folder: Path, into: Path, settings: Settings) -> None:
    """A bad model may crash, hang or fill the memory."""
    seconds = settings.model_check_seconds
    arguments = [folder, into, *([settings.encoder_dir] if settings.encoder_dir else [])]
    try:
        complaint = children.run_check("intently.trainer.check_model", *arguments, seconds=seconds)
    except TimeoutError:
        raise _too_slow(seconds) from None
    if complaint:
        raise ModelError(complaint)


def export_by_worker(folder: Path, into: Path, database: Database, seconds: float) -> None:
    _require_worker(database)
    archive = pack(folder)
    with database.write() as connection:
        request_id = export_requests.add(connection, archive, seconds + GRACE_SECONDS)
    try:
        unpack_export(_await_export(database, request_id, seconds), into)
    finally:
        with suppress(Unavailable), database.write() as connection:  # else it expires
            export_requests.remove(connection, request_id)


def pack_export(exported: Path) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in exported.iterdir():
            archive.write(path, path.name)
    return buffer.getvalue()


def unpack_export(archive: bytes, into: Path) -> None:
    zipfile.ZipFile(io.BytesIO(archive)).extractall(into)


def _await_export(database: Database, request_id: str, seconds: float) -> bytes:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        with database.read() as connection:
            if result := export_requests.finished(connection, request_id):
                if result.error:
                    raise ModelError(result.error)
                return archives.read(connection, request_id, export_requests.EXPORT)
        _require_worker(database)
    raise _too_slow(seconds)


def _require_worker(database: Database) -> None:
    with database.read() as connection:
        if not jobs.count_workers(connection, with_pytorch=True):
            raise NoExporter


def _too_slow(seconds: float) -> ModelError:
    return ModelError(
        f"The model did not load and answer within {seconds:g} seconds. "
        "If it is merely large, raise INTENTLY_MODEL_CHECK_SECONDS."
    )
