"""Tuning the encoder on episodes in which every text must find its class among the others."""

from collections.abc import Sequence
from random import Random

import torch
from pydantic import Field
from torch import Tensor

from intently_models.manifest import Section
from intently_models.matchers.base import MASKED
from intently_models.network import Network
from intently_models.training.domains import Domain, pick_domain, sample
from intently_models.training.loop import Run, optimise
from intently_models.training.noise import mistype

CLASSES_PER_STEP = 32
TEXTS_PER_CLASS = 4
MOST_WORDS = 22


class EncoderTuning(Section):
    steps: int = Field(200, ge=0)
    rate: float = Field(1e-4, gt=0)
    keep: float = Field(0.5, ge=0, le=1)
    """The share of the change that is kept. Averaging with the start keeps the encoder general."""
    scale: float = 20.0
    typos: float = Field(0.3, ge=0, le=1)
    frozen_layers: int = Field(0, ge=0)


def tune_encoder(network: Network, domains: Sequence[Domain], tuning: EncoderTuning, run: Run) -> None:
    if not tuning.steps:
        return
    network.requires_grad_(False)
    for name, parameter in network.encoder.named_parameters():
        layer = name.partition("layer.")[2].partition(".")[0]
        parameter.requires_grad_(layer.isdigit() and int(layer) >= tuning.frozen_layers)
    trained = [parameter for parameter in network.encoder.parameters() if parameter.requires_grad]
    start = [parameter.detach().clone() for parameter in trained]

    def loss_of(random: Random) -> Tensor:
        texts, classes, spaces = zip(*_draw(domains, tuning.typos, random), strict=True)
        with run.autocast():
            states = network.encode(texts)
        return _neighbour_loss(
            states.vectors, *torch.tensor([classes, spaces], device=run.device), tuning.scale
        )

    optimise("encoder", [(tuning.rate, trained)], tuning.steps, loss_of, run)
    with torch.no_grad():
        for parameter, before in zip(trained, start, strict=True):
            parameter.lerp_(before, 1 - tuning.keep)


def _draw(domains: Sequence[Domain], typos: float, random: Random) -> list[tuple[str, int, int]]:
    """Rows of a text, its class and its label space."""
    rows = []
    left, n_class = list(domains), 0
    while left and n_class < CLASSES_PER_STEP:
        domain = pick_domain(left, random)
        left.remove(domain)
        room = min(CLASSES_PER_STEP - n_class, CLASSES_PER_STEP // min(2, len(domains)))
        for intent in sample(domain.intents, room, random):
            texts = sample(intent.descriptors, 1, random)
            texts += sample(intent.examples, TEXTS_PER_CLASS - len(texts), random)
            for text in texts:
                short = " ".join(text.split()[:MOST_WORDS])
                rows.append(
                    (mistype(short, random) if random.random() < typos else short, n_class, len(left))
                )
            n_class += 1
    return rows


def _neighbour_loss(vectors: Tensor, classes: Tensor, spaces: Tensor, scale: float) -> Tensor:
    """Any one neighbour of the right class will do, so a class that is said in several ways may stay so."""
    others = (spaces[:, None] == spaces).fill_diagonal_(False)
    kin = others & (classes[:, None] == classes)
    chances = (scale * vectors @ vectors.T).masked_fill(~others, MASKED).log_softmax(1)
    losses = -chances.masked_fill(~kin, MASKED).logsumexp(1)
    return (losses * kin.any(1)).mean()
