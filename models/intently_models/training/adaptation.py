"""Adapting a trained model to one project's classes, while it stays near its base."""

from dataclasses import replace
from pathlib import Path
from random import Random

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from intently_models.artifact.manifest import CalibrationSpec, Section
from intently_models.network import Network
from intently_models.training.domains import Domain, cap_examples, sample, with_queries
from intently_models.training.encoder_tuning import as_typed, unfreeze_layers
from intently_models.training.loop import Run, optimise
from intently_models.training.matcher_training import MatcherTraining, train_matcher
from intently_models.training.state_cache import StateCache

MOST_CLASSES = 2000
MOST_TEXTS = 6000
TEXTS_PER_STEP = 64


class Adaptation(Section):
    steps: int = Field(120, ge=1)
    rate: float = Field(2e-4, gt=0)
    scale: float = 10.0
    anchor: float = 2.0
    """The weight of keeping each text's vector where the base model has it, which protects live queries."""
    typos: float = Field(0.3, ge=0, le=1)


def within_budget(domain: Domain, random: Random) -> Domain:
    """A sample of a large project: a few minutes of training would not reach the rest."""
    intents = sample([one for one in domain.intents if one.texts], MOST_CLASSES, random)
    return cap_examples(replace(domain, intents=intents), MOST_TEXTS // max(1, len(intents)), random)


def fit_on_all(
    base: Path,
    domain: Domain,
    calibration: CalibrationSpec | None,
    out: Path,
    adaptation: Adaptation,
    run: Run,
    encoder_dir: Path | None = None,
) -> None:
    """The final fit, on all examples. Its folder stands alone: it holds the base's update and its own."""
    network = Network.load(base, encoder_dir).to(run.device)
    adapt(network, within_budget(domain, run.random("sample")), adaptation, run)
    manifest = network.manifest
    record = {"base": manifest.name, "adaptation": adaptation.model_dump(), "seed": run.seed}
    network.manifest = manifest.model_copy(
        update={"name": "retrained", "calibration": calibration or manifest.calibration, "training": record}
    )
    network.save(out)


def adapt(network: Network, domain: Domain, adaptation: Adaptation, run: Run) -> None:
    states_of = StateCache(network, [domain], run)
    # The matcher goes first: once the encoder knows the examples, their episodes have nothing to teach.
    if episodic := with_queries([domain]):
        training = MatcherTraining(steps=adaptation.steps, rate=2e-4, projection_rate=2e-5)
        train_matcher(network, episodic, states_of, training, run)

    with torch.no_grad():
        vectors = [states_of(intent.texts).vectors for intent in domain.intents]
    centres = normalize(torch.stack([one.mean(0) for one in vectors]), dim=-1)
    prototypes = torch.nn.Parameter(centres.clone())
    trained = unfreeze_layers(network, frozen_layers=0)

    def loss_of(random: Random) -> Tensor:
        labels = random.choices(range(len(domain.intents)), k=TEXTS_PER_STEP)
        texts = [random.choice(domain.intents[label].texts) for label in labels]
        with run.autocast():
            states = network.encode([as_typed(text, adaptation.typos, random) for text in texts])
        scores = adaptation.scale * states.vectors @ normalize(prototypes, dim=-1).T
        drift = 1 - (states.vectors * states_of(texts).vectors).sum(1)
        return (
            cross_entropy(scores, torch.tensor(labels, device=run.device)) + adaptation.anchor * drift.mean()
        )

    optimise("encoder", [(adaptation.rate, trained), (1e-3, [prototypes])], adaptation.steps, loss_of, run)
