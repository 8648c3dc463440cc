"""Tuning the encoder on episodes in which every text must find its class among the others."""

from collections.abc import Container, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import one_hot

from intently_models.artifact.manifest import Section
from intently_models.matchers.base import MASKED
from intently_models.network import Network
from intently_models.network.matcher_encoder import MatcherEncoder
from intently_models.network.transformer import layers_of
from intently_models.scoring import ridge
from intently_models.training.domains import Domain, Intent, pick_domain, sample
from intently_models.training.grammar import Grammar
from intently_models.training.loop import Run, average_rounds, optimise
from intently_models.training.noise import clip, mistype

CLASSES_PER_STEP = 32
DOMAINS_PER_STEP = 3
TEXTS_PER_CLASS = 4
MOST_WORDS = 22
NEIGHBOUR_SCALE = 25.0
NONE_COSINE = 0.55  # a text must be nearer than this to one of its class, so cosines mean the same everywhere
SAME_MEANING = 0.65  # texts of two label spaces that are less alike than this compete too
REQUESTS_SHARE = 0.65  # of the generated classes; the others are topics


class EncoderTuning(Section):
    steps: int = Field(200, ge=0)
    rounds: int = Field(1, ge=1)
    """Runs of `steps` each from the same start, whose weights are averaged."""
    rate: float = Field(2e-4, gt=0)
    keep: float = Field(0.5, ge=0, le=1)
    """The share of the change that is kept. Averaging with the start keeps the encoder general."""
    typos: float = Field(0.2, ge=0, le=1)
    clipped: float = Field(0.0, ge=0, le=1)
    """The share of the texts that lose most of their small words, as if typed into a search box."""
    generated: float = Field(0.0, ge=0, le=0.9)
    """The share of each step's classes that the English grammar makes up."""
    frozen_layers: int = Field(0, ge=0)


class Row(NamedTuple):
    text: str
    label: int
    space: int  # labels of two spaces may mean the same


def tune_encoder(
    network: Network,
    domains: Sequence[Domain],
    tuning: EncoderTuning,
    run: Run,
    excluded: Container[str] = (),
) -> None:
    if not tuning.steps:
        return
    grammar = Grammar()
    trained = unfreeze_layers(network, tuning.frozen_layers)

    def loss_of(by_ridge: bool, random: Random) -> Tensor:
        drawn = _draw(domains, grammar, tuning, random)
        # A text that is made up, clipped or mistyped may be a test set's by chance.
        texts, labels, spaces = zip(*(row for row in drawn if row.text not in excluded), strict=True)
        with run.autocast():
            vectors = network.vectors(texts)
        label, space = torch.tensor([labels, spaces], device=run.device)
        cosines = vectors @ vectors.T
        if by_ridge:
            spec = network.manifest.ridge
            inverse = ridge.invert(ridge.vector_kernel(cosines, spec, torch), spec, torch)
            scores = ridge.leave_one_out(inverse, one_hot(label).float())
            # One column for each text, so a class's first text stands for it.
            rivals = (space[:, None] == space) & (label.diff(prepend=label[:1] - 1) > 0)
            return neighbour_loss(spec.scale * scores[:, label], rivals, rivals & (label[:, None] == label))
        # A text's cosine with itself is of no use, so its place stands for "none of these".
        itself = torch.eye(len(texts), dtype=torch.bool, device=run.device)
        cosines = cosines.masked_fill(itself, NONE_COSINE)
        rivals = (space[:, None] == space) | (cosines < SAME_MEANING)
        return neighbour_loss(NEIGHBOUR_SCALE * cosines, rivals, (label[:, None] == label) & ~itself)

    def train(number: int) -> None:
        # Rounds take the two losses in turn: the more they differ, the more their average gains.
        stage = f"encoder {number}" if tuning.rounds > 1 else "encoder"
        optimise(stage, [(tuning.rate, trained)], tuning.steps, partial(loss_of, number % 2 == 0), run)

    average_rounds(trained, tuning.rounds, train, tuning.keep)


def unfreeze_layers(network: Network | MatcherEncoder, frozen_layers: int) -> list[nn.Parameter]:
    """The embeddings stay as they are, or the words of the training text would drift from all others."""
    network.requires_grad_(False)
    layers_of(network.encoder)[frozen_layers:].requires_grad_()
    return [parameter for parameter in network.encoder.parameters() if parameter.requires_grad]


def neighbour_loss(scores: Tensor, rivals: Tensor, positives: Tensor) -> Tensor:
    """Any one of a row's positives will do, so a class that is said in several ways may stay so."""
    chances = scores.masked_fill(~rivals, MASKED).log_softmax(1)
    return -(chances.masked_fill(~positives, MASKED).logsumexp(1) * positives.any(1)).mean()


def as_typed(text: str, typos: float, random: Random, most_words: int | None = MOST_WORDS) -> str:
    short = " ".join(text.split()[:most_words])
    return mistype(short, random) if random.random() < typos else short


def _draw(domains: Sequence[Domain], grammar: Grammar, tuning: EncoderTuning, random: Random) -> list[Row]:
    spaces = _draw_classes(domains, grammar, tuning.generated, random)
    classes = [(space, intent) for space, intents in enumerate(spaces) for intent in intents]
    rows = []
    for label, (space, intent) in enumerate(classes):
        texts = sample(intent.descriptors, 1, random)
        texts += sample(intent.examples, TEXTS_PER_CLASS - len(texts), random)
        texts = [clip(text, random) if random.random() < tuning.clipped else text for text in texts]
        rows += [Row(as_typed(text, tuning.typos, random), label, space) for text in texts]
    return rows


def _draw_classes(
    domains: Sequence[Domain], grammar: Grammar, generated: float, random: Random
) -> list[list[Intent]]:
    """One list for each label space."""
    made_up = round(generated * CLASSES_PER_STEP)
    requests = round(REQUESTS_SHARE * made_up)
    spaces = [
        grammar.requests(requests, TEXTS_PER_CLASS, random),
        grammar.topics(made_up - requests, TEXTS_PER_CLASS, random),
    ]
    left = list(domains)
    share = -(-CLASSES_PER_STEP // min(DOMAINS_PER_STEP, len(domains)))
    while left and (room := CLASSES_PER_STEP - sum(map(len, spaces))) > 1:
        domain = pick_domain(left, random)
        left.remove(domain)
        spaces.append(sample(domain.intents, min(share, room), random))
    return spaces
