"""A retrain's two halves, each ending in a checkpoint: the gate's verdict, then the stored model."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch

from intently.registry.loader import ModelLoader, describe
from intently.registry.publication import Publication
from intently.schemas.training import JobMetrics, RetrainOptions
from intently.serving.queries import engine_of
from intently.settings import Settings
from intently.store import changes, projects, query_log
from intently.store import models as stored_models
from intently.store.database import Database
from intently.trainer.check_model import export_and_try
from intently.trainer.lease import Lease
from intently_models.artifact.folder import read_manifest
from intently_models.training import gate
from intently_models.training.adaptation import MATCHER_ENCODER_STAGE, MOST_UNLABELLED, Adaptation, Adapter
from intently_models.training.domains import Domain, Intent, sample
from intently_models.training.loop import Run, choose_device
from intently_models.training.simulation import Serving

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
    adaptation = Adaptation(steps=options.steps, pile_steps=options.steps) if options.steps else Adaptation()
    domain, serving, ids = _project(database, lease.project_name, settings, options.use_queries)
    facts = {
        "queries": min(len(domain.unlabelled), MOST_UNLABELLED),
        "newest_example": max(ids.values(), default=0),
    }

    # These take about equally long. Any other stage is short, and leaves the progress alone.
    stages = [*adaptation.round_names(adaptation.self_trains(domain)), MATCHER_ENCODER_STAGE]

    def run(half: str, span: tuple[float, float]) -> Run:
        def progress(stage: str, done: int, total: int) -> None:
            share = (stages.index(stage) + done / max(1, total)) / len(stages) if stage in stages else 0
            lease.report(f"{half}: {stage}", _between(span, share))

        return Run(options.seed, device, progress)

    def prepare(folder: Path) -> Path:
        return models.exports.prepare(base_id if folder == base else lease.job.replaces_id, folder)

    base_id = lease.job.base_id or lease.job.replaces_id
    with models.folder(base_id) as base, TemporaryDirectory() as scratch:
        adapter = Adapter(base, domain, run("preparing", JUDGING), encoder_dir)
        if lease.job.verdict:
            verdict = gate.Verdict.model_validate(
                {key: value for key, value in lease.job.verdict.items() if key in gate.Verdict.model_fields}
            )
        else:
            with _incumbent(lease, base_id, database, models, ids) as incumbent:
                verdict = gate.judge(
                    adapter, adaptation, run("judging", JUDGING), prepare, serving, incumbent
                )
            lease.save(verdict=verdict.model_dump(mode="json") | facts)
        if not verdict.accepted:
            return Retrained(None, verdict.reason)
        folder, exported = Path(scratch, "model"), Path(scratch, "exported")
        guessed = adapter.fit_on_all(verdict.confidence_shift, folder, adaptation, run("fitting", FITTING))
        del adapter  # its networks, before the export needs the memory
        lease.report("publishing", FITTING[1])
        export_and_try(folder, exported, encoder_dir)
        outcome: dict[str, Any] = verdict.model_dump(mode="json") | facts | {"guessed": guessed}
        if domain.unlabelled:
            outcome["reason"] += f" It learnt from {guessed:,} of {facts['queries']:,} unlabelled queries."
        metrics = JobMetrics.model_validate(outcome).model_dump()
        record = replace(describe(folder, "retrained"), base_id=base_id, job_id=lease.job.id, metrics=metrics)
        publication = Publication.of(folder, exported, record)
    with lease.project_locked() as (connection, project):
        model_id = publication.store(connection, project, settings.kept_models)
        lease.record(connection, model_id=model_id, verdict=outcome)
    return Retrained(model_id, verdict.reason)


def _project(
    database: Database, name: str, settings: Settings, use_queries: bool | None
) -> tuple[Domain, Serving, dict[str, int]]:
    """Also gives each example's id, by its text."""
    with database.read() as connection:
        project = projects.get(connection, name)
        contents = changes.everything(connection, project)
        rows = [] if use_queries is False else query_log.waiting(connection, project)
        wanted = [row.id for row in rows if row.uploaded or use_queries]
        unlabelled = query_log.texts(connection, project, sample(wanted, MOST_UNLABELLED, Random(0)))
    intents = [Intent(one.name, list(one.examples.values()), one.description) for one in contents.classes]
    domain = Domain(
        name,
        intents,
        list(contents.out_of_scope.values()),
        unlabelled=[unlabelled[key] for key in sorted(unlabelled)],
    )
    groups = [*(one.examples for one in contents.classes), contents.out_of_scope]
    ids = {text: key for examples in groups for key, text in examples.items()}
    return domain, Serving(engine_of(settings), project.retriever, project.multi_label), ids


@contextmanager
def _incumbent(
    lease: Lease, base_id: str, database: Database, models: ModelLoader, ids: dict[str, int]
) -> Iterator[gate.Incumbent | None]:
    active_id = lease.job.replaces_id
    if active_id == base_id:
        yield None
        return
    with database.read() as connection:
        entries = stored_models.available(connection, lease.job.project_id)
    record = next((entry.record for entry in entries if entry.id == active_id), None)
    metrics = (record and record.metrics) or {}
    # Of one that another project or an earlier release trained, assume that it has seen everything.
    newest = (metrics.get("newest_example") if record and record.job_id else None) or math.inf
    with models.folder(active_id) as folder:
        adaptation = Adaptation.model_validate(read_manifest(folder).training.get("adaptation") or {})
        yield gate.Incumbent(
            folder, lambda text: ids.get(text, 0) <= newest, adaptation, bool(metrics.get("queries"))
        )


def _between(span: tuple[float, float], share: float) -> float:
    return span[0] + share * (span[1] - span[0])
