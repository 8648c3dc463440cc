"""Asking for jobs, watching them and cancelling them. A worker does the rest."""

from typing import Any

import sqlalchemy as sa

from intently.errors import Conflict
from intently.registry.loader import ModelLoader
from intently.schemas.common import Page, Revised, Target, Window
from intently.schemas.training import Job, JobKind, RetrainOptions
from intently.store import jobs, projects
from intently.store import models as stored_models
from intently.store.database import Database
from intently.store.jobs import StoredJob
from intently_models.artifact.extra import INSTALL_EXTRA, has_pytorch

NO_WORKER = "No worker is alive. Start one with `intently worker`, or serve without --no-trainer."
NO_PYTORCH = (
    f"A retrain needs PyTorch, and no worker that has it is alive. Run `{INSTALL_EXTRA}`, and then start "
    "`intently worker` or the server again."
)


class Jobs:
    def __init__(self, database: Database, models: ModelLoader) -> None:
        self._database = database
        self._models = models

    def retrain(self, target: Target, options: RetrainOptions) -> Revised[Job]:
        return self._ask(target, "retrain", options=options.model_dump())

    def activate(self, target: Target, model_id: str) -> Revised[Job]:
        self._models.pin(model_id)
        return self._ask(target, "activate", model_id)

    def search(self, project_name: str, window: Window) -> Revised[Page[Job]]:
        with self._database.read() as connection:
            project = projects.get(connection, project_name)
            found, total = jobs.search(connection, project.id, window)
            items = [_shown(connection, job) for job in found]
        return Revised(Page(items=items, total=total), project.revision)

    def get(self, project_name: str, job_id: int) -> Revised[Job]:
        with self._database.read() as connection:
            project = projects.get(connection, project_name)
            return Revised(_shown(connection, jobs.get(connection, project.id, job_id)), project.revision)

    def cancel(self, target: Target, job_id: int) -> Revised[Job]:
        """It takes effect at once: the worker may go on for a moment, but can write nothing more."""
        with self._database.write() as connection:
            project = projects.lock(connection, target)
            jobs.cancel(connection, jobs.get(connection, project.id, job_id).id)
            job = jobs.get(connection, project.id, job_id)
            if job.status != "cancelled":
                raise Conflict(
                    f"Job {job_id} has {job.status} already, so it cannot be cancelled.", code="job_ended"
                )
            return Revised(_shown(connection, job), project.revision)

    def _ask(self, target: Target, kind: JobKind, model_id: str | None = None, **values: Any) -> Revised[Job]:
        # A worker has only the database: it does not know this server's default.
        default_id = self._models.default_id
        with self._database.read() as connection:
            active_id = projects.get(connection, target.project).model_id or default_id
            base_id = stored_models.base_of(connection, active_id)
        self._models.pin(base_id)
        with self._database.write() as connection:
            project = projects.lock(connection, target)
            if model_id and not stored_models.is_available(connection, model_id, project.id):
                raise stored_models.missing(model_id)
            job = jobs.live(connection, project.id)
            if job is None:
                active_id = project.model_id or default_id
                if kind == "retrain":
                    values["base_id"] = stored_models.base_of(connection, active_id)
                job = jobs.add(
                    connection, project.id, kind, replaces_id=active_id, model_id=model_id, **values
                )
            elif job.kind != kind or model_id not in (None, job.model_id):
                raise Conflict(
                    f"A project has one live job, and job {job.id} ({job.kind}) is {job.status}. "
                    f"Wait for it, or cancel it with DELETE /admin/jobs/{job.id}.",
                    code="job_running",
                    job=job.id,
                )
            return Revised(_shown(connection, job), project.revision)


def _shown(connection: sa.Connection, job: StoredJob) -> Job:
    fields = vars(job) | {"base": job.base_id, "model": job.model_id, "metrics": job.verdict}
    needs_pytorch = job.kind == "retrain"
    if job.status in ("queued", "running") and not jobs.count_workers(connection, with_pytorch=needs_pytorch):
        lacks_it = needs_pytorch and (jobs.count_workers(connection) or not has_pytorch())
        fields["message"] = NO_PYTORCH if lacks_it else NO_WORKER
    return Job.model_validate(fields)
