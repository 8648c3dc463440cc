"""Tuning the encoder on episodes in which every text must find its class among the others."""

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import one_hot

from intently_models.calibration import BASE_SCALE
from intently_models.manifest import Section
from intently_models.matchers.base import MASKED
from intently_models.network import Network
from intently_models.training.domains import Domain, pick_domain, sample
from intently_models.training.loop import Run, optimise
from intently_models.training.noise import mistype
from intently_models.training.ridge import leave_one_out_scores

CLASSES_PER_STEP = 32
DOMAINS_PER_STEP = 3
TEXTS_PER_CLASS = 4
MOST_WORDS = 22
NEIGHBOUR_SCALE = 25.0


class EncoderTuning(Section):
    steps: int = Field(200, ge=0)
    rounds: int = Field(1, ge=1)
    """Runs of `steps` each from the same start, whose weights are averaged."""
    rate: float = Field(2e-4, gt=0)
    keep: float = Field(0.5, ge=0, le=1)
    """The share of the change that is kept. Averaging with the start keeps the encoder general."""
    typos: float = Field(0.2, ge=0, le=1)
    frozen_layers: int = Field(0, ge=0)


class Row(NamedTuple):
    text: str
    label: int
    space: int  # only labels of one space compete


def tune_encoder(network: Network, domains: Sequence[Domain], tuning: EncoderTuning, run: Run) -> None:
    if not tuning.steps:
        return
    trained = unfreeze_layers(network, tuning.frozen_layers)
    start = nn.utils.parameters_to_vector(trained).detach()
    change = torch.zeros_like(start)

    def loss_of(by_prior: bool, random: Random) -> Tensor:
        texts, labels, spaces = zip(*_draw(domains, tuning.typos, random), strict=True)
        with run.autocast():
            states = network.encode(texts)
        label, space = torch.tensor([labels, spaces], device=run.device)
        rivals = (space[:, None] == space).fill_diagonal_(False)
        kin = rivals & (label[:, None] == label)
        if by_prior:
            scores = leave_one_out_scores(states.vectors, one_hot(label).float(), network.manifest.prior)
            # One column for each text, so a class's first text stands for it.
            rivals = (space[:, None] == space) & (label.diff(prepend=label[:1] - 1) > 0)
            return neighbour_loss(BASE_SCALE * scores[:, label], rivals, rivals & (label[:, None] == label))
        return neighbour_loss(NEIGHBOUR_SCALE * states.vectors @ states.vectors.T, rivals, kin)

    for number in range(1, tuning.rounds + 1):
        # Rounds take the two losses in turn: the more they differ, the more their average gains.
        stage = f"encoder {number}" if tuning.rounds > 1 else "encoder"
        optimise(stage, [(tuning.rate, trained)], tuning.steps, partial(loss_of, number % 2 == 0), run)
        change += (nn.utils.parameters_to_vector(trained).detach() - start) / tuning.rounds
        nn.utils.vector_to_parameters(start.clone(), trained)
    nn.utils.vector_to_parameters(start + tuning.keep * change, trained)


def unfreeze_layers(network: Network, frozen_layers: int) -> list[nn.Parameter]:
    """The embeddings stay as they are, or the words of the training text would drift from all others."""
    network.requires_grad_(False)
    for name, parameter in network.encoder.named_parameters():
        layer = name.partition("layer.")[2].partition(".")[0]
        parameter.requires_grad_(layer.isdigit() and int(layer) >= frozen_layers)
    return [parameter for parameter in network.encoder.parameters() if parameter.requires_grad]


def neighbour_loss(scores: Tensor, rivals: Tensor, kin: Tensor) -> Tensor:
    """Any one of a row's kin will do, so a class that is said in several ways may stay so."""
    chances = scores.masked_fill(~rivals, MASKED).log_softmax(1)
    return -(chances.masked_fill(~kin, MASKED).logsumexp(1) * kin.any(1)).mean()


def as_typed(text: str, typos: float, random: Random) -> str:
    short = " ".join(text.split()[:MOST_WORDS])
    return mistype(short, random) if random.random() < typos else short


def _draw(domains: Sequence[Domain], typos: float, random: Random) -> list[Row]:
    rows = []
    left, label = list(domains), 0
    share = -(-CLASSES_PER_STEP // min(DOMAINS_PER_STEP, len(domains)))
    while left and label < CLASSES_PER_STEP - 1:
        domain = pick_domain(left, random)
        left.remove(domain)
        for intent in sample(domain.intents, min(share, CLASSES_PER_STEP - label), random):
            texts = sample(intent.descriptors, 1, random)
            texts += sample(intent.examples, TEXTS_PER_CLASS - len(texts), random)
            rows += [Row(as_typed(text, typos, random), label, len(left)) for text in texts]
            label += 1
    return rows
