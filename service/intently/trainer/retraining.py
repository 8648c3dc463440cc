"""A retrain's two halves, each ending in a checkpoint: the gate's verdict, then the stored model."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from intently.models import Models, describe
from intently.schemas.training import JobMetrics, RetrainOptions
from intently.settings import Settings
from intently.store import changes, projects
from intently.store.database import Database
from intently.trainer.check_model import export_and_try
from intently.trainer.claim import Claim
from intently.trainer.publication import Publication
from intently_models.training import gate
from intently_models.training.adaptation import Adaptation
from intently_models.training.domains import Domain, Intent
from intently_models.training.loop import Run, choose_device

# The part of its half that each stage roughly takes. Any other stage is short, and leaves the progress alone.
STAGES = {"matcher": (0.1, 0.4), "encoder": (0.4, 0.95)}
JUDGING, FITTING = (0.0, 0.5), (0.5, 0.9)


def retrain(
    claim: Claim, options: RetrainOptions, database: Database, models: Models, settings: Settings
) -> None:
    """Leaves the job with a verdict and, if that accepts the recipe, with a model."""
    device, encoder_dir = choose_device(settings.trainer_device), settings.encoder_dir
    torch.set_num_threads(settings.threads or 1)
    claim.save(device=device)
    adaptation = Adaptation(steps=options.steps) if options.steps else Adaptation()
    domain = _domain(database, claim.project_name)

    def run(half: str, span: tuple[float, float]) -> Run:
        def progress(stage: str, done: int, total: int) -> None:
            share = _between(STAGES.get(stage, (0, 0)), done / max(1, total))
            claim.report(f"{half}: {stage}", _between(span, share))

        return Run(options.seed, device, progress)

    base_id = claim.job.base_id or claim.job.replaces_id
    with models.folder(base_id) as base, TemporaryDirectory() as scratch:
        if claim.job.verdict is None:
            verdict = gate.judge(base, domain, adaptation, run("judging", JUDGING), encoder_dir)
            claim.save(verdict=verdict.model_dump(mode="json"))
        verdict = gate.Verdict.model_validate(claim.job.verdict)
        if not verdict.accepted:
            return
        folder, exported = Path(scratch, "model"), Path(scratch, "exported")
        gate.retrain(base, domain, verdict, folder, adaptation, run("fitting", FITTING), encoder_dir)
        claim.report("publishing", FITTING[1])
        export_and_try(folder, exported, encoder_dir)
        metrics = JobMetrics.model_validate(claim.job.verdict).model_dump()
        record = replace(describe(folder, "retrained"), base_id=base_id, job_id=claim.job.id, metrics=metrics)
        publication = Publication.of(folder, exported, record)
    with claim.project_locked() as (connection, project):
        claim.record(connection, model_id=publication.store(connection, project, settings.kept_models))


def _domain(database: Database, project_name: str) -> Domain:
    with database.read() as connection:
        contents = changes.everything(connection, projects.get(connection, project_name))
    intents = [Intent(one.name, list(one.examples.values()), one.description) for one in contents.classes]
    return Domain(project_name, intents, list(contents.out_of_scope.values()))


def _between(span: tuple[float, float], share: float) -> float:
    return span[0] + share * (span[1] - span[0])
