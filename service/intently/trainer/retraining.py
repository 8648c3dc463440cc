"""A retrain's two halves, each ending in a checkpoint: the gate's verdict, then the stored model."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch

from intently.registry.loader import ModelLoader, describe
from intently.registry.publication import Publication
from intently.schemas.training import JobMetrics, RetrainOptions
from intently.serving.queries import engine_of
from intently.settings import Settings
from intently.store import changes, projects
from intently.store.database import Database
from intently.trainer.check_model import export_and_try
from intently.trainer.lease import Lease
from intently_models.training import gate
from intently_models.training.adaptation import Adaptation, fit_on_all
from intently_models.training.domains import Domain, Intent
from intently_models.training.loop import Run, choose_device
from intently_models.training.simulation import Serving

# The part of its half that each stage roughly takes. Any other stage is short, and leaves the progress alone.
STAGES = {"matcher": (0.1, 0.4), "encoder": (0.4, 0.95)}
JUDGING, FITTING = (0.0, 0.5), (0.5, 0.9)


class Retrained(NamedTuple):
    model_id: str | None  # none if the gate refused
    reason: str


def retrain(
    lease: Lease, options: RetrainOptions, database: Database, models: ModelLoader, settings: Settings
) -> Retrained:
    """An attempt that follows another takes the verdict that the first has saved."""
    device, encoder_dir = choose_device(settings.trainer_device), settings.encoder_dir
    torch.set_num_threads(settings.threads or 1)
    lease.save(device=device)
    adaptation = Adaptation(steps=options.steps) if options.steps else Adaptation()
    domain, serving = _project(database, lease.project_name, settings)

    def run(half: str, span: tuple[float, float]) -> Run:
        def progress(stage: str, done: int, total: int) -> None:
            share = _between(STAGES.get(stage, (0, 0)), done / max(1, total))
            lease.report(f"{half}: {stage}", _between(span, share))

        return Run(options.seed, device, progress)

    base_id = lease.job.base_id or lease.job.replaces_id
    with models.folder(base_id) as base, TemporaryDirectory() as scratch:
        if lease.job.verdict:
            verdict = gate.Verdict.model_validate(lease.job.verdict)
        else:
            verdict = gate.judge(base, domain, adaptation, run("judging", JUDGING), encoder_dir, serving)
            lease.save(verdict=verdict.model_dump(mode="json"))
        if not verdict.accepted:
            return Retrained(None, verdict.reason)
        folder, exported = Path(scratch, "model"), Path(scratch, "exported")
        fit_on_all(
            base, domain, verdict.calibration, folder, adaptation, run("fitting", FITTING), encoder_dir
        )
        lease.report("publishing", FITTING[1])
        export_and_try(folder, exported, encoder_dir)
        metrics = JobMetrics.model_validate(verdict.model_dump()).model_dump()
        record = replace(describe(folder, "retrained"), base_id=base_id, job_id=lease.job.id, metrics=metrics)
        publication = Publication.of(folder, exported, record)
    with lease.project_locked() as (connection, project):
        model_id = publication.store(connection, project, settings.kept_models)
        lease.record(connection, model_id=model_id)
    return Retrained(model_id, verdict.reason)


def _project(database: Database, name: str, settings: Settings) -> tuple[Domain, Serving]:
    with database.read() as connection:
        project = projects.get(connection, name)
        contents = changes.everything(connection, project)
    intents = [Intent(one.name, list(one.examples.values()), one.description) for one in contents.classes]
    domain = Domain(name, intents, list(contents.out_of_scope.values()))
    return domain, Serving(engine_of(settings), project.retriever)


def _between(span: tuple[float, float], share: float) -> float:
    return span[0] + share * (span[1] - span[0])
