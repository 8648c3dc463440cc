"""Tuning an encoder on one project, by pulling each class's texts towards a learnt prototype."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import Parameter
from torch.nn.functional import cross_entropy, normalize, pad

from intently_models.network.transformer import TEXTS_PER_PASS
from intently_models.training.domains import Domain, sample
from intently_models.training.encoder_tuning import as_typed
from intently_models.training.loop import Run, optimise
from intently_models.training.noise import drop_words
from intently_models.training.tagger_training import TagKeeper

TEXTS_PER_STEP = 64
GUESSED_SHARE = 0.7  # of a step's texts, for a class that has many guesses
FAR_PER_STEP = 12
FAR_ANCHOR = 2.0
NONE_COSINE = 0.5  # a class's texts must be nearer than this to its prototype, and far ones further
DROPPED_WORDS = 0.15  # or a text would be learnt by its one most telling word
TAG_WEIGHT = 2.0
PROTOTYPE_RATE = 1e-3

Encode = Callable[[Sequence[str]], Tensor]


class PseudoLabels(NamedTuple):
    by_class: Sequence[Sequence[str]]
    far: Sequence[str] = ()  # those that seem out of scope


class Schedule(NamedTuple):
    steps: int
    rate: float
    scale: float
    anchor: float
    typos: float


@torch.no_grad()
def encode_all(encode: Encode, texts: Sequence[str], stage: str, run: Run) -> Tensor:
    vectors = []
    for start in range(0, len(texts), TEXTS_PER_PASS):
        run.progress(stage, start, len(texts))
        with run.autocast():
            vectors.append(encode(texts[start : start + TEXTS_PER_PASS]))
    return torch.cat(vectors).float()


class AnchoredEncoder(NamedTuple):
    encode: Encode
    anchors: Mapping[str, Tensor]  # each text's vector under the base model

    @classmethod
    def of(cls, encode: Encode, texts: Iterable[str], run: Run) -> Self:
        """Before any tuning."""
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        return cls(encode, dict(zip(distinct, encode_all(encode, distinct, "encoding", run), strict=True)))


class PrototypeTuner:
    def __init__(
        self,
        encoder: AnchoredEncoder,
        layers: Sequence[Parameter],
        domain: Domain,
        run: Run,
        tags: TagKeeper | None = None,
    ) -> None:
        """`layers` are the parameters of the encoder that learn."""
        self._encoder, self._layers, self._run, self._tags = encoder, layers, run, tags
        self._examples = [intent.texts for intent in domain.intents]
        means = torch.stack([self._anchors(texts).mean(0) for texts in self._examples])
        self._prototypes = Parameter(normalize(means, dim=-1))
        self.parameters = [*layers, self._prototypes]

    def tune(self, stage: str, schedule: Schedule, guesses: PseudoLabels | None = None) -> None:
        n_class, run = len(self._examples), self._run
        guessed, far = guesses or PseudoLabels([()] * n_class)

        def pick(label: int, random: Random) -> str:
            own, others = self._examples[label], guessed[label]
            is_guess = random.random() < min(GUESSED_SHARE, len(others) / (len(others) + len(own)))
            return random.choice(others if is_guess else own)

        def loss_of(random: Random) -> Tensor:
            labels = random.choices(range(n_class), k=TEXTS_PER_STEP)
            rows = [pick(label, random) for label in labels] + sample(far, FAR_PER_STEP, random)
            texts = [drop_words(as_typed(row, schedule.typos, random), DROPPED_WORDS, random) for row in rows]
            with run.autocast():
                vectors = self._encoder.encode(texts)
                tag_loss = self._tags.drift(random) if self._tags else 0
            cosines = pad(vectors @ normalize(self._prototypes, dim=-1).T, (0, 1), value=NONE_COSINE)
            targets = torch.tensor(labels + [n_class] * (len(rows) - len(labels)), device=run.device)
            drift = 1 - (vectors * self._anchors(rows)).sum(1)
            held = schedule.anchor * drift[: len(labels)].mean()
            held_far = FAR_ANCHOR * drift[len(labels) :].sum() / FAR_PER_STEP
            return cross_entropy(schedule.scale * cosines, targets) + held + held_far + TAG_WEIGHT * tag_loss

        rates = [(schedule.rate, self._layers), (PROTOTYPE_RATE, [self._prototypes])]
        optimise(stage, rates, schedule.steps, loss_of, run)

    def _anchors(self, texts: Sequence[str]) -> Tensor:
        return torch.stack([self._encoder.anchors[text] for text in texts])
