"""A model from labelled text: the encoder, the tagger, the matcher, and then the head."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from intently_models.artifact.folder import find_model, read_manifest, write_manifest
from intently_models.artifact.manifest import Section
from intently_models.engine import Query
from intently_models.errors import ModelError
from intently_models.knowledge import Knowledge
from intently_models.network import Network
from intently_models.scoring.features import PAIR_FEATURES
from intently_models.training.domains import Domain, cap_examples, hold_out_classes, sample, with_queries
from intently_models.training.exclusion import Exclusion
from intently_models.training.head_training import draw_trials, train_head
from intently_models.training.loop import Run
from intently_models.training.settings import Recipe as Recipe
from intently_models.training.simulation import ExportedModel, Question, SimulatedProject
from intently_models.training.stages import Stages

CHECKPOINTS = "checkpoints"
VALIDATION_SHOTS = 5


class Validation(Section):
    """Accuracy on the held-out classes, each among all the classes of its file."""

    classes: int
    ridge: float
    together: float


def train(
    domains: Sequence[Domain],
    out: Path,
    recipe: Recipe,
    run: Run,
    knowledge: Knowledge | None = None,
    excluded: Iterable[str] = (),
) -> Validation:
    """Write a model folder. Called again after an interruption, it goes on from its last checkpoint.

    The networks see none of the `excluded` texts.
    """
    exclusion = Exclusion(excluded)
    domains = with_queries([exclusion.remove_from(domain) for domain in domains])
    domains = [replace(domain, weight=recipe.weight_of(domain)) for domain in domains]
    seen, unseen = hold_out_classes(domains, recipe.held_out_share, run.random("classes"))
    if not unseen:
        raise ModelError("Training needs a file with four or more classes of two or more examples each.")
    stages = Stages(recipe, seen, exclusion, run, run.checkpoints or out / CHECKPOINTS)
    network = stages.start()
    if not recipe.base:
        texts = (text for domain in seen for intent in domain.intents for text in intent.texts)
        network.knowledge = knowledge and knowledge.with_background(texts)
        stages.train_encoder(network)
        stages.train_tagger(network)
        stages.train_matcher(network)
    stages.train_matcher_encoder(network)
    given = None if recipe.distillation else recipe.base or recipe.tuned_encoder
    network.save(out, recipe.update_rank, encoder_of=find_model(given) if given else None)
    validation = finish(network, stages, unseen, out)
    shutil.rmtree(out / CHECKPOINTS, ignore_errors=True)
    return validation


def finish(network: Network, stages: Stages, unseen: Sequence[Domain], out: Path) -> Validation:
    """Train the head on the exported networks, and write it with a record of the training."""
    recipe, run, random = stages.recipe, stages.run, stages.run.random("examples")
    seen, unseen = (
        [cap_examples(domain, recipe.examples_per_class, random) for domain in part]
        for part in (stages.domains, unseen)
    )
    held = {domain.name: domain.intents for domain in unseen}
    whole = [replace(domain, intents=[*held.get(domain.name, []), *domain.intents]) for domain in seen]
    model = ExportedModel.of(network)
    trials = draw_trials(model, stages, whole, unseen)
    start = read_manifest(find_model(recipe.head_from)).head if recipe.head_from else None
    head = train_head(trials, start, run)
    validation = _validate(model, whole, {name: len(intents) for name, intents in held.items()}, run)
    record = {
        "recipe": recipe.model_dump(exclude={"encoder"}),
        "seed": run.seed,
        "excluded_texts": len(stages.exclusion.keys),
        "validation": validation.model_dump(),
    }
    write_manifest(out, read_manifest(out).model_copy(update={"head": head, "training": record}))
    return validation


def _validate(
    model: ExportedModel, domains: Sequence[Domain], held_out: dict[str, int], run: Run
) -> Validation:
    """The held-out classes of a domain are its first."""
    random, by_ridge, together = run.random("validation"), [], []
    for domain in (one for one in domains if one.name in held_out):
        shots = [min(VALIDATION_SHOTS, len(intent.examples) - 1) for intent in domain.intents]
        stored = [
            replace(one, examples=one.examples[:count])
            for one, count in zip(domain.intents, shots, strict=True)
        ]
        questions = [
            Question(Query(text), [label])
            for label, intent in enumerate(domain.intents[: held_out[domain.name]])
            for text in sample(intent.examples[shots[label] :], VALIDATION_SHOTS, random)
        ]
        for trial in SimulatedProject(model, Domain(domain.name, stored)).trials(questions):
            scores, matcher = (
                trial.evidence.pairs[0, :, PAIR_FEATURES.index(one)] for one in ("score", "matcher")
            )
            by_ridge.append(trial.right[(scores - matcher).argmax()])
            together.append(trial.right[scores.argmax()])
    return Validation(
        classes=sum(held_out.values()), ridge=float(np.mean(by_ridge)), together=float(np.mean(together))
    )
