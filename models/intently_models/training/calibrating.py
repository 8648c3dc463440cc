"""Fitting the calibration, on made-up projects of every shape whose queries are of unseen classes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid
from torch.nn.utils.rnn import pad_sequence

from intently_models.calibration import BASE_SCALE, N_SIGNALS, SIGNALS
from intently_models.manifest import CalibrationSpec, Layer
from intently_models.matchers.base import MASKED
from intently_models.spelling import words
from intently_models.training.domains import Domain, Intent, pick_domain, sample
from intently_models.training.episodes import ABSENT
from intently_models.training.loop import Run
from intently_models.training.noise import junk, mistype
from intently_models.training.trial import Bench, Trial, TrialProject

PROJECT_SIZES = (1, 1, 2, 3, 10, 10, 30, 30, 100, 100, 1000, 1000)
SHOTS = (1, 2, 3, 5, 5, 5, 10, 20, 100)
QUERY_KINDS = {"in scope": 0.77, "near": 0.06, "far": 0.04, "lookalike": 0.08, "junk": 0.05}
QUERIES_PER_PROJECT = 25
SAME_MEANING = 0.7  # classes of two domains whose centres are this alike are not each other's negatives
HIDDEN_UNITS = 12
DECAY_PER_TRIAL = 0.004  # strong, since what separates the corpus's queries finely does not carry over
PULL_TO_START = 20.0
LABEL_NOISE = 0.18  # wrong labels are explained by this, and not by blunting every confidence


def draw_trials(
    bench: Bench, domains: Sequence[Domain], unseen: Sequence[Domain], count: int, run: Run
) -> list[Trial]:
    """`unseen` holds the classes of `domains` that training did not see, which alone give queries."""
    projects = _Projects(bench, domains, unseen)
    random = run.random("trials")
    trials: list[Trial] = []
    while len(trials) < count:
        run.progress("calibration", len(trials), count)
        trials += projects.trials(random)
    run.progress("calibration", count, count)
    return trials


def negative_trials(
    bench: Bench, project: TrialProject, rows: Sequence[tuple[str, int]], random: Random
) -> list[Trial]:
    """To go with a project's own trials: some of them with their class left out, and junk."""
    vocabulary = _vocabulary(bench)
    orphans = [
        project.ask(text, None, without=[label]) for text, label in sample(rows, len(rows) // 6, random)
    ]
    return orphans + [project.ask(junk(vocabulary, random), None) for _ in range(len(rows) // 6)]


def _lookalike(text: str, strangers: Sequence[Intent], random: Random) -> str:
    """Of many texts about other things, the one that is worded most like this one."""
    own = set(words(text))

    def overlap(other: str) -> float:
        theirs = set(words(other))
        return len(own & theirs) / max(1, len(own | theirs))

    return max((random.choice(random.choice(strangers).examples) for _ in range(300)), key=overlap)


def _vocabulary(bench: Bench) -> list[str]:
    return sorted(word for word in bench.runtime.vocabulary() if word.isalpha() and len(word) > 3) or ["word"]


class _Projects:
    def __init__(self, bench: Bench, domains: Sequence[Domain], unseen: Sequence[Domain]) -> None:
        self._bench, self._unseen = bench, unseen
        self._domains = {domain.name: domain for domain in domains}
        self._intents = [intent for domain in domains for intent in domain.intents]
        self._centres = dict(zip(self._intents, bench.centres(self._intents), strict=True))
        self._vocabulary = _vocabulary(bench)

    def trials(self, random: Random) -> Iterator[Trial]:
        unseen = pick_domain(self._unseen, random)
        size = random.choice(PROJECT_SIZES)
        asked = sample(unseen.intents, min(size, 12), random)
        home = self._domains[unseen.name].intents
        members = asked + sample([one for one in home if one not in asked], size - len(asked), random)
        strangers = [one for one in self._intents if one not in home]
        if size > 100:
            members += sample(self._unlike(strangers, asked), size - len(members), random)
        strangers = self._unlike(strangers, members)
        stored, queries = self._split(members, random)
        project = TrialProject(self._bench, stored)
        for kind in random.choices(list(QUERY_KINDS), list(QUERY_KINDS.values()), k=QUERIES_PER_PROJECT):
            label = random.randrange(len(asked))
            text = random.choice(queries[label])
            if kind == "in scope":
                yield project.ask(mistype(text, random) if random.random() < 0.1 else text, label)
            elif kind == "junk":
                yield project.ask(junk(self._vocabulary, random), None)
            elif kind == "far" and strangers:
                yield project.ask(random.choice(random.choice(strangers).examples), None)
            elif kind == "lookalike" and strangers:
                yield project.ask(_lookalike(random.choice(stored[label].examples), strangers, random), None)
            elif size < 10 and (
                siblings := self._unlike([one for one in home if one not in members], members)
            ):
                yield project.ask(random.choice(random.choice(siblings).examples), None)
            elif len(members) > 1:
                yield project.ask(text, None, without=[label])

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
            stored.append(replace(intent, examples=texts[:count]) if named else Intent("", texts[:count]))
            queries.append(texts[count:])
        return stored, queries


def fit_calibration(
    trials: Sequence[Trial],
    matcher_weight: float,
    start: CalibrationSpec | None = None,
    ignored: Collection[str] = (),
) -> CalibrationSpec:
    """Maximum likelihood, pulled towards zero. From `start`, only the last layer moves, and not far."""
    scores = [trial.evidence.scores(matcher_weight) for trial in trials]
    signals = torch.tensor(
        np.array([one.evidence.signals(own) for one, own in zip(trials, scores, strict=True)])
    )
    heeded = torch.tensor([name not in ignored for name in SIGNALS])
    signals *= heeded
    margins = pad_sequence([torch.from_numpy(one - one.max()) for one in scores], True, MASKED)
    targets = torch.tensor([trial.target for trial in trials])

    torch.manual_seed(0)
    hidden, output = nn.Linear(N_SIGNALS, HIDDEN_UNITS), nn.Linear(HIDDEN_UNITS, 2)
    if start is None:
        centre, spread = signals.mean(0), signals.std(0) + 0.02
        anchors = {one: torch.zeros_like(one) for one in (hidden.weight, output.weight)}
        free, decay = [*hidden.parameters(), *output.parameters()], DECAY_PER_TRIAL * len(trials)
    else:
        centre, spread = torch.zeros(N_SIGNALS), torch.ones(N_SIGNALS)
        hidden, output = _linear(start.hidden), _linear(start.output)
        free, decay = list(output.parameters()), PULL_TO_START
        anchors = {one: one.detach().clone() for one in free}
    optimiser = torch.optim.LBFGS(free, max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        in_scope, log_scale = output(hidden((signals - centre) / spread).tanh()).T
        shares = (BASE_SCALE * log_scale.clamp(-5, 5).exp()[:, None] * margins).log_softmax(1)
        right = logsigmoid(in_scope) + shares[torch.arange(len(trials)), targets]
        pull = sum(((one - anchor) ** 2).sum() for one, anchor in anchors.items())
        chance = torch.where(targets == ABSENT, logsigmoid(-in_scope), right).exp()
        by_noise = torch.where(targets == ABSENT, 0.3, 0.1)
        total = decay * pull / len(trials) - torch.lerp(chance, by_noise, LABEL_NOISE).log().mean()
        total.backward()
        return total

    optimiser.step(loss)
    weight = hidden.weight / spread * heeded
    return CalibrationSpec(
        matcher_weight=matcher_weight,
        hidden=Layer(weight=weight.tolist(), bias=(hidden.bias - weight @ centre).tolist()),
        output=Layer(weight=output.weight.tolist(), bias=output.bias.tolist()),
    )


def _linear(layer: Layer) -> nn.Linear:
    linear = nn.Linear(len(layer.weight[0]), len(layer.weight))
    linear.load_state_dict({"weight": torch.tensor(layer.weight), "bias": torch.tensor(layer.bias)})
    return linear
