"""One attempt at a job, in a process of its own: retrain if need be, then switch the project."""

import atexit
import gc
import logging
import sys
from contextlib import closing

from intently.errors import IntentlyError, Unavailable
from intently.process import children
from intently.process.logs import configure_logs
from intently.process.resources import usable_cpus
from intently.process.threads import InferencePool
from intently.registry.encoding_store import EncodingStore
from intently.registry.loader import ModelLoader
from intently.registry.switch import ModelSwitch
from intently.schemas.common import Origin, Target
from intently.schemas.training import RetrainOptions
from intently.settings import Settings
from intently.store import jobs
from intently.store.database import Database
from intently.store.jobs import LeaseLost
from intently.store.write import Write
from intently.trainer.lease import Lease
from intently_models.errors import ModelError
from intently_models.retrieval.vectors import search_without_faiss

log = logging.getLogger("intently.trainer.attempt")


class Superseded(Exception):
    """The project was switched to another model after the job was asked for."""


class Attempt:
    def __init__(self, database: Database, lease: Lease, settings: Settings) -> None:
        self._database = database
        self._lease = lease
        self._threads = settings.threads or usable_cpus()
        self._settings = settings.model_copy(update={"device": "cpu", "threads": self._threads})
        self._models = ModelLoader(database, self._settings)
        # A project that has chosen no model follows the server's default, which may not be this machine's.
        self._models.default_id = lease.job.replaces_id

    def run(self) -> None:
        """Ends the job, unless another attempt may do better: then it raises."""
        try:
            if message := self._work():
                self._lease.save(**jobs.ending("succeeded", message=message))
        except (LeaseLost, Unavailable):
            raise
        except Exception as error:
            self._lease.save(**jobs.ending("failed", error=_explain(error)))

    def _work(self) -> str | None:
        """Returns why the project was not switched."""
        lease = self._lease
        options = RetrainOptions.model_validate(lease.job.options or {})
        model_id = lease.job.model_id
        if model_id is None:
            from intently.trainer.retraining import retrain  # a switch alone needs no PyTorch

            model_id, reason = retrain(lease, options, self._database, self._models, self._settings)
            if model_id is None:
                return f"The project keeps its model. {reason}"
        route = f"POST /admin/models/{model_id}/activate"
        if not options.activate:
            return f"The model is stored. {route} switches to it."
        try:
            self._switch(model_id)
        except Superseded:
            return f"The project was given another model meanwhile, and keeps that. {route} switches anyway."
        return None

    def _switch(self, model_id: str) -> None:
        lease, start = self._lease, self._lease.job.progress

        def progress(done: int, total: int) -> None:
            lease.report("encoding the examples", start + (0.99 - start) * done / total)

        def finish(write: Write) -> None:
            replaced = (
                write.edits.settings.get("model_id", (model_id, model_id))[0] or self._models.default_id
            )
            if replaced not in (lease.job.replaces_id, model_id):
                raise Superseded
            lease.record(write.connection, **jobs.ending("succeeded", activated=True))

        progress(0, 1)
        with closing(InferencePool(self._threads)) as inference:
            switch = ModelSwitch(self._database, self._models, EncodingStore(self._database, inference, 0))
            switch.activate(
                Target(lease.project_name, origin=Origin(lease.job.kind, note=f"Job {lease.job.id}")),
                self._models.load(model_id),
                progress,
                finish,
            )


def _explain(error: Exception) -> str:
    if isinstance(error, IntentlyError | ModelError):
        return str(error)
    log.error("The job failed", exc_info=error)
    # PyTorch's allocators raise a RuntimeError, and only their words tell it from the others.
    if isinstance(error, MemoryError) or any(
        word in str(error) for word in ("out of memory", "allocate memory")
    ):
        return "The trainer ran out of memory. Give it more, or train on another device with --device."
    if isinstance(error, OSError):
        return f"The trainer could not use its disk: {error.strerror}. Check its cache and temporary folders."
    return f"The trainer failed with {type(error).__name__}, and its log says why. Please report it as a bug."


def main(job_id: int, token: int) -> None:
    children.detach_as_child()
    # PyTorch's imports make a million objects that last. Searching them for garbage would take seconds.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    search_without_faiss()
    settings = Settings()
    configure_logs(settings)
    with closing(Database(settings.database_url)) as database:
        jobs.limit_pauses(database, settings.job_lease_seconds)
        try:
            lease = Lease(database, job_id, token)
            Attempt(database, lease, settings).run()
        except LeaseLost:
            log.warning("Job %d was cancelled or its lease ran out, so this attempt ends", job_id)
        except Unavailable:
            sys.exit(1)  # the database has logged it
        else:
            job = lease.job
            log.info(
                "Job %d %s. %s", job.id, job.status, job.error or job.message or f"{job.model_id} is active."
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
