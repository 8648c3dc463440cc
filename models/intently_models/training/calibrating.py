"""Fitting the calibration, on made-up projects of every shape whose queries are of unseen classes."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from intently_models.artifact.manifest import CalibrationSpec, Layer
from intently_models.matchers.base import MASKED
from intently_models.runtime import Runtime
from intently_models.scoring.calibration import Weights, probabilities, signal_names
from intently_models.scoring.signals import SIGNALS
from intently_models.text.spelling import words
from intently_models.training.domains import Domain, Intent, pick_domain, sample
from intently_models.training.episodes import ABSENT
from intently_models.training.loop import Run
from intently_models.training.noise import junk, mistype
from intently_models.training.simulation import ExportedModel, Sample, SimulatedProject

PROJECT_SIZES = (1, 1, 2, 3, 10, 10, 30, 30, 100, 100, 1000, 1000)
SHOTS = (0, 1, 2, 3, 5, 5, 5, 5, 10, 20, 100)
QUERY_KINDS = {
    "in scope": 0.76,
    "near": 0.04,
    "far": 0.04,
    "lookalike": 0.08,
    "junk": 0.05,
    "lone word": 0.03,
}
# A bot of one field is asked much that is near its classes and is none of them.
NARROW_QUERY_KINDS = QUERY_KINDS | {
    "in scope": 0.68,
    "near": 0.2,
    "lookalike": 0.04,
    "far": 0.02,
    "junk": 0.03,
}
QUERIES_PER_PROJECT = 25
SAME_MEANING = 0.7  # classes of two domains whose centres are this alike are not each other's negatives
HIDDEN_UNITS = 12
DECAY_PER_SAMPLE = 0.004  # strong, since what separates the corpus's queries finely does not carry over
PULL_TO_START = 20.0
LABEL_NOISE = 0.18  # wrong labels are explained by this, and not by blunting every confidence


def draw_samples(
    model: ExportedModel, domains: Sequence[Domain], unseen: Sequence[Domain], count: int, run: Run
) -> list[Sample]:
    """`unseen` holds the classes of `domains` that training did not see, which alone give queries."""
    projects = _Projects(model, domains, unseen)
    random = run.random("trials")
    samples: list[Sample] = []
    while len(samples) < count:
        run.progress("calibration", len(samples), count)
        samples += projects.samples(random)
    run.progress("calibration", count, count)
    return samples


def negative_samples(
    project: SimulatedProject, rows: Sequence[tuple[str, int]], random: Random
) -> list[Sample]:
    """To go with a project's own samples: some of them with their class left out, and junk."""
    vocabulary = _vocabulary(project.index.model.runtime)
    classless = [
        project.sample(text, None, left_out={label}) for text, label in sample(rows, len(rows) // 6, random)
    ]
    return classless + [project.sample(junk(vocabulary, random), None) for _ in range(len(rows) // 6)]


def _lookalike(text: str, foreign: Sequence[Intent], random: Random) -> str:
    """Of many texts about other things, the one that is worded most like this one."""
    own = set(words(text))

    def overlap(other: str) -> float:
        theirs = set(words(other))
        return len(own & theirs) / max(1, len(own | theirs))

    return max((random.choice(random.choice(foreign).examples) for _ in range(300)), key=overlap)


def _incidental_word(intent: Intent, random: Random) -> str | None:
    """One that only a single text of the class has, such as a colour or a day, and so does not ask for it."""
    counts = Counter(word for text in intent.texts for word in dict.fromkeys(words(text)) if word.isalpha())
    rare = [word for word, count in counts.items() if count == 1 and word not in intent.name.lower()]
    return random.choice(rare) if rare else None


def _vocabulary(runtime: Runtime) -> list[str]:
    return sorted(word for word in runtime.vocabulary() if word.isalpha() and len(word) > 3) or ["word"]


class _Projects:
    def __init__(self, model: ExportedModel, domains: Sequence[Domain], unseen: Sequence[Domain]) -> None:
        self._model, self._unseen = model, unseen
        self._domains = {domain.name: domain for domain in domains}
        self._intents = [intent for domain in domains for intent in domain.intents]
        self._centres = dict(zip(self._intents, model.centres(self._intents), strict=True))
        self._vocabulary = _vocabulary(model.runtime)

    def samples(self, random: Random) -> Iterator[Sample]:
        unseen = pick_domain(self._unseen, random)
        size = random.choice(PROJECT_SIZES)
        asked = sample(unseen.intents, min(size, 12), random)
        home = self._domains[unseen.name].intents
        members = asked + sample([one for one in home if one not in asked], size - len(asked), random)
        foreign = [one for one in self._intents if one not in home]
        is_narrow = size <= 100 and random.random() < 0.65
        if size > 10 and not is_narrow:
            members = members[: max(len(asked), size // 8)]
            members += sample(self._unlike(foreign, asked), size - len(members), random)
        foreign = self._unlike(foreign, members)
        stored, queries = self._split(members, random)
        project = SimulatedProject(self._model, Domain(unseen.name, stored))
        kinds = NARROW_QUERY_KINDS if is_narrow and size >= 10 else QUERY_KINDS
        for kind in random.choices(list(kinds), list(kinds.values()), k=QUERIES_PER_PROJECT):
            label = random.randrange(len(asked))
            text = random.choice(queries[label])
            if kind == "in scope":
                yield project.sample(mistype(text, random) if random.random() < 0.1 else text, label)
            elif kind == "junk":
                yield project.sample(junk(self._vocabulary, random), None)
            elif kind == "lone word":
                if word := _incidental_word(asked[label], random):
                    yield project.sample(word, None)
            elif kind == "far" and foreign:
                yield project.sample(random.choice(random.choice(foreign).examples), None)
            elif kind == "lookalike" and foreign:
                yield project.sample(_lookalike(random.choice(stored[label].texts), foreign, random), None)
            elif size < 10 and (
                siblings := self._unlike([one for one in home if one not in members], members)
            ):
                yield project.sample(random.choice(random.choice(siblings).examples), None)
            elif len(members) > 1:
                yield project.sample(text, None, left_out={label})

    def _unlike(self, intents: list[Intent], others: list[Intent]) -> list[Intent]:
        centres = np.array([self._centres[one] for one in others])
        return [one for one in intents if (centres @ self._centres[one]).max() < SAME_MEANING]

    @staticmethod
    def _split(intents: list[Intent], random: Random) -> tuple[list[Intent], list[list[str]]]:
        """Each class as the project stores it, and its other texts."""
        shots, uneven, named = random.choice(SHOTS), random.random() < 0.3, random.random() < 0.8
        stored, queries = [], []
        for intent in intents:
            texts = sample(intent.examples, len(intent.examples), random)
            count = min(random.choice(SHOTS) if uneven else shots, max(1, 3 * len(texts) // 4))
            count = count if named and intent.descriptors and intent.name else max(1, count)
            stored.append(replace(intent, examples=texts[:count]) if named else Intent("", texts[:count]))
            queries.append(texts[count:])
        return stored, queries


def fit_calibration(
    samples: Sequence[Sample],
    matcher_weight: float,
    start: CalibrationSpec | None = None,
    ignored: Collection[str] = (),
    subject_weight: float | None = None,
) -> CalibrationSpec:
    """Maximum likelihood, pulled towards zero.

    From `start`, only the last layer's biases move, and not far. A project's few samples show how sure to be,
    and not what tells its queries from others.
    """
    names = signal_names(start) if start else tuple(name for name in SIGNALS if name not in ignored)
    subject_weight = start.subject_weight if start else subject_weight
    scores = [one.evidence.scores(matcher_weight, subject_weight) for one in samples]
    signals = torch.tensor(
        np.array([one.evidence.signals(own, names) for one, own in zip(samples, scores, strict=True)])
    )
    margins = pad_sequence([torch.from_numpy(one - one.max()) for one in scores], True, MASKED)
    may_win = pad_sequence([torch.tensor(one.may_win) for one in samples], True)
    targets = torch.tensor([one.target for one in samples])

    if start is None:
        torch.manual_seed(0)
        layers = nn.Linear(len(names), HIDDEN_UNITS), nn.Linear(HIDDEN_UNITS, 2)
        weights = Weights(*(parameter for layer in layers for parameter in layer.parameters()))
        centre, spread = signals.mean(0), signals.std(0) + 0.02
        free, decay = list(weights), DECAY_PER_SAMPLE * len(samples)
        anchors = {one: torch.zeros_like(one) for one in (weights.hidden, weights.output)}
    else:
        weights = Weights.of(start, torch)
        centre, spread = torch.zeros(len(names)), torch.ones(len(names))
        free, decay = [weights.output_bias.requires_grad_()], PULL_TO_START
        anchors = {one: one.detach().clone() for one in free}
    optimiser = torch.optim.LBFGS(free, max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        classes = probabilities(weights, (signals - centre) / spread, margins, torch)
        right, none = classes[torch.arange(len(samples)), targets], 1 - (classes * may_win).sum(1)
        chance = torch.where(targets == ABSENT, none, right)
        by_noise = torch.where(targets == ABSENT, 0.3, 0.1)
        pull = sum(((one - anchor) ** 2).sum() for one, anchor in anchors.items())
        total: Tensor = decay * pull / len(samples) - torch.lerp(chance, by_noise, LABEL_NOISE).log().mean()
        total.backward()
        return total

    optimiser.step(loss)
    hidden = weights.hidden / spread
    return CalibrationSpec(
        matcher_weight=matcher_weight,
        subject_weight=subject_weight,
        signals=start.signals if start else list(names),
        hidden=Layer(weight=hidden.tolist(), bias=(weights.hidden_bias - hidden @ centre).tolist()),
        output=Layer(weight=weights.output.tolist(), bias=weights.output_bias.tolist()),
    )
