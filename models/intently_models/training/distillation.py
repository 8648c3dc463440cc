"""Teaching a few of an encoder's layers to give the states that all of them give."""

from collections.abc import Container, Sequence
from random import Random

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import mse_loss, normalize

from intently_models.artifact.manifest import Section
from intently_models.network import Network
from intently_models.network.transformer import encode
from intently_models.training.domains import Domain, pick_domain, sample
from intently_models.training.encoder_tuning import as_typed, unfreeze_layers
from intently_models.training.grammar import Grammar
from intently_models.training.loop import Run, optimise

TEXTS_PER_CLASS = 2
REAL_CLASSES, REQUESTS, TOPICS = 22, 10, 6  # in a step
TYPOS = 0.1
VECTOR_WEIGHT, COSINE_WEIGHT = 2.0, 20.0  # against the tokens' states


class Distillation(Section):
    layers: list[int] = Field(min_length=1)
    """The teacher's layers that the student starts from, by their numbers from 0."""
    steps: int = Field(3000, ge=1)
    rate: float = Field(5e-4, gt=0)
    swapped: float = Field(0.12, ge=0, le=1)
    """The share of words that are replaced at random, or it would forget all words but the data's."""


def distil(
    student: Network,
    teacher: Network,
    domains: Sequence[Domain],
    distillation: Distillation,
    run: Run,
    excluded: Container[str] = (),
) -> None:
    for layer, number in zip(student.encoder.encoder.layer, distillation.layers, strict=True):
        layer.load_state_dict(teacher.encoder.encoder.layer[number].state_dict())
    grammar, ids = Grammar(), teacher.reader.tokenizer.get_vocab()
    words = sorted((word for word in ids if word.isascii() and word.isalpha()), key=ids.__getitem__)

    def varied(text: str, random: Random) -> str:
        # A vocabulary lists its frequent words first, and the square favours them.
        share = random.choice([0, 2 * distillation.swapped])
        return " ".join(
            words[int(len(words) * random.random() ** 2)] if random.random() < share else word
            for word in as_typed(text, TYPOS, random).split()
        )

    def loss_of(random: Random) -> Tensor:
        intents = [
            *(random.choice(pick_domain(domains, random).intents) for _ in range(REAL_CLASSES)),
            *grammar.requests(REQUESTS, TEXTS_PER_CLASS, random),
            *grammar.topics(TOPICS, TEXTS_PER_CLASS, random),
        ]
        texts = [
            varied(text, random) for one in intents for text in sample(one.texts, TEXTS_PER_CLASS, random)
        ]
        read = [teacher.reader.read(text) for text in texts if text not in excluded]
        with run.autocast():
            with torch.no_grad():
                wanted = encode(teacher.encoder, read)
            given = encode(student.encoder, read)
        ours, theirs = (normalize(torch.stack([text.mean(0) for text in one])) for one in (given, wanted))
        targets = torch.cat(wanted)
        return (
            mse_loss(torch.cat(given), targets) / targets.square().mean()
            + VECTOR_WEIGHT * (1 - (ours * theirs).sum(1)).mean()
            + COSINE_WEIGHT * mse_loss(ours @ ours.T, theirs @ theirs.T)
        )

    trained = unfreeze_layers(student, frozen_layers=0)
    optimise("distillation", [(distillation.rate, trained)], distillation.steps, loss_of, run)
