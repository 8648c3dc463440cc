"""Training the tagger on made-up messages, with the encoder frozen."""

from bisect import bisect_right
from collections.abc import Container
from dataclasses import replace
from itertools import accumulate
from random import Random

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, mse_loss

from intently_models.artifact.manifest import Section
from intently_models.network import Network
from intently_models.network.transformer import TEXTS_PER_PASS
from intently_models.tags import N_TAG
from intently_models.training.domains import Domain
from intently_models.training.loop import Run, optimise
from intently_models.training.messages.frames import Frames
from intently_models.training.messages.pieces import Pieces, text_of
from intently_models.training.messages.tagged import TaggedMessages

UNKNOWN = -1.0
MESSAGES_PER_STEP = 48
KEPT_MESSAGES, KEPT_PER_STEP = 400, 8
TAG_WEIGHTS = (1.0, 1.5, 0.5, 5.0, 1.0, 1.0, 0.7)  # few tokens start a request
DROPPED_FEATURES = 0.3  # or it learns the templates' words, and not their kind


class TaggerTraining(Section):
    messages: int = Field(60_000, ge=1)
    steps: int = Field(5000, ge=0)
    rate: float = Field(2e-3, gt=0)
    foreign: float = Field(0.0, ge=0, le=0.9)
    """The share of the messages that are in other languages than English."""


def train_tagger(
    network: Network,
    source: TaggedMessages,
    training: TaggerTraining,
    run: Run,
    excluded: Container[str] = (),
) -> None:
    assert network.tagger
    random = run.random("messages")
    drawn = (source.draw(random) for _ in range(training.messages))
    # Repeats stay: the commonest greetings have few wordings.
    messages = sorted(
        (one for one in drawn if text_of(one) not in excluded), key=lambda one: len(text_of(one))
    )
    texts = list(map(text_of, messages))
    states: list[Tensor] = []
    for start in range(0, len(texts), TEXTS_PER_PASS):
        run.progress("encoding messages", start, len(texts))
        with torch.no_grad(), run.autocast():
            read = [network.reader.read(text) for text in texts[start : start + TEXTS_PER_PASS]]
            states += [text.half() for text in network.token_states(read)]
    targets = [token_tags(network, one).to(run.device) for one in messages]

    def loss_of(random: Random) -> Tensor:
        # Two runs of like lengths, which need little padding.
        return torch.stack([loss_around(random.randrange(len(texts)), random) for _ in range(2)]).mean()

    def loss_around(start: int, random: Random) -> Tensor:
        spread = max(MESSAGES_PER_STEP, len(texts) // 10)
        window = range(max(0, start - spread), min(len(texts), start + spread))
        rows = random.choices(window, k=MESSAGES_PER_STEP // 2)
        kept = dropout(torch.ones_like(states[0][0]), DROPPED_FEATURES)
        _, logits = network.tag([states[row] * kept for row in rows])
        return tag_loss(logits, torch.cat([targets[row] for row in rows]))

    parameters = list(network.tagger.requires_grad_().parameters())
    optimise("tagger", [(training.rate, parameters)], training.steps, loss_of, run)
    network.tagger.requires_grad_(False)


def token_tags(network: Network, message: Pieces) -> Tensor:
    """[n_token, N_TAG], with UNKNOWN where a piece does not say."""
    ends = list(accumulate(len(piece.text) for piece in message))
    rows, previous = [[UNKNOWN] * N_TAG], -1
    text = text_of(message)
    for start, _ in network.reader.token_spans(text, network.reader.read(text)):
        place = min(bisect_right(ends, start), len(message) - 1)
        piece = message[place]
        tags = (piece if place != previous else piece._replace(starts=False))[1 : 1 + N_TAG]
        rows.append([float(tag) if isinstance(tag, int | float) else UNKNOWN for tag in tags])
        previous = place
    return torch.tensor([*rows, rows[0]])


def tag_loss(logits: Tensor, targets: Tensor) -> Tensor:
    weights = (targets != UNKNOWN) * torch.tensor(TAG_WEIGHTS, device=targets.device)
    return 4 * binary_cross_entropy_with_logits(logits, targets.clamp_min(0), weights)


class TagKeeper:
    """Holds the tags of made-up messages where they are, while the encoder under the tagger is retrained."""

    def __init__(self, network: Network, domain: Domain, run: Run) -> None:
        self._network, random = network, run.random("kept tags")
        domains = [replace(domain, intents=[one for one in domain.intents if one.examples])]
        frames = Frames(text for one in domain.intents for text in one.examples)
        source = TaggedMessages(frames, domains, frames.grammar.bots(KEPT_MESSAGES // 10, random))
        self._texts = [network.reader.read(text_of(source.draw(random))[:200]) for _ in range(KEPT_MESSAGES)]
        with torch.no_grad(), run.autocast():
            states = network.token_states(self._texts)
            self._before = network.tag(states)[0].float().split(list(map(len, states)))

    def drift(self, random: Random) -> Tensor:
        """Of the tagger's states, which both the tags and the matcher are read from."""
        rows = random.sample(range(KEPT_MESSAGES), KEPT_PER_STEP)
        states, _ = self._network.tag(self._network.token_states([self._texts[row] for row in rows]))
        return mse_loss(states.float(), torch.cat([self._before[row] for row in rows]))
