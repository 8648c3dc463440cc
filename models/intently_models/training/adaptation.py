"""Adapting a trained model to one project's classes, while it stays near its base."""

from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize, pad
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from intently_models.artifact.manifest import CalibrationSpec, Section
from intently_models.network import Network
from intently_models.network.transformer import TEXTS_PER_PASS
from intently_models.scoring import prior
from intently_models.scoring.prior import TextFeatures
from intently_models.text.spelling import spelling_vector
from intently_models.training.domains import Domain, cap_examples, sample, with_queries
from intently_models.training.encoder_tuning import as_typed, unfreeze_layers
from intently_models.training.label_spreading import Guesses, guess_labels, may_belong
from intently_models.training.loop import Run, optimise
from intently_models.training.matcher_training import MatcherTraining, train_matcher
from intently_models.training.noise import drop_words
from intently_models.training.state_cache import StateCache
from intently_models.training.tagger_training import TagKeeper

MOST_CLASSES = 2000
MOST_TEXTS = 6000
MOST_UNLABELLED = 6000
FEWEST_UNLABELLED = 20
TEXTS_PER_STEP = 64
GUESSED_SHARE = 0.7  # of a step's texts, for a class that has many guesses
FAR_PER_STEP = 12
NONE_COSINE = 0.5  # a class's texts must be nearer than this to its prototype, and far ones further
DROPPED_WORDS = 0.15  # or a guess would be learnt by the one word that led to it
TAG_WEIGHT = 2.0


class Adaptation(Section):
    steps: int = Field(120, ge=1)
    rate: float = Field(2e-4, gt=0)
    scale: float = 10.0
    anchor: float = 2.0
    """The weight of keeping each text's vector where the base model has it, which protects live queries."""
    typos: float = Field(0.3, ge=0, le=1)
    pile_steps: int = Field(200, ge=0)
    """With unlabelled queries: the steps of each round of self-training, in place of `steps`."""
    pile_rounds: int = Field(2, ge=1)
    """Their weights are averaged."""
    pile_rate: float = Field(3e-4, gt=0)
    pile_scale: float = 16.0
    pile_anchor: float = 0.1
    """Lower, since those queries are what live ones look like."""


def within_budget(domain: Domain, random: Random) -> Domain:
    """A sample of a large project: a few minutes of training would not reach the rest."""
    intents = sample([one for one in domain.intents if one.texts], MOST_CLASSES, random)
    domain = replace(domain, intents=intents, unlabelled=sample(domain.unlabelled, MOST_UNLABELLED, random))
    return cap_examples(domain, MOST_TEXTS // max(1, len(intents)), random)


def fit_on_all(
    base: Path,
    domain: Domain,
    calibration: CalibrationSpec | None,
    out: Path,
    adaptation: Adaptation,
    run: Run,
    encoder_dir: Path | None = None,
) -> int:
    """The final fit, on all examples. Its folder stands alone: it holds the base's update and its own."""
    network = Network.load(base, encoder_dir).to(run.device)
    guessed = adapt(network, within_budget(domain, run.random("sample")), adaptation, run)
    manifest = network.manifest
    record = {"base": manifest.name, "adaptation": adaptation.model_dump(), "seed": run.seed}
    network.manifest = manifest.model_copy(
        update={"name": "retrained", "calibration": calibration or manifest.calibration, "training": record}
    )
    network.save(out)
    return guessed


def adapt(network: Network, domain: Domain, adaptation: Adaptation, run: Run) -> int:
    """Returns how many unlabelled queries it guessed a label for, and learnt from."""
    states_of = StateCache(network, [domain], run)
    # The matcher goes first: once the encoder knows the examples, their episodes have nothing to teach.
    # One that reads tags is left alone, or a project that has no refusals would make it forget them.
    if not network.tagger and (episodic := with_queries([domain])):
        training = MatcherTraining(steps=adaptation.steps, rate=2e-4, projection_rate=2e-5)
        train_matcher(network, episodic, states_of, training, run)
    tuner = _Tuner(network, domain, states_of, adaptation, run)
    if len(domain.unlabelled) < FEWEST_UNLABELLED or not adaptation.pile_steps:
        tuner.tune("encoder", adaptation.steps, Guesses([[] for _ in domain.intents], []))
        return 0
    pile = _Pile(network, domain, run)
    # A round that went on from the last would learn its wrong guesses by heart. So each starts from the base.
    start = parameters_to_vector(tuner.parameters).detach()
    change = torch.zeros_like(start)
    for number in range(1, adaptation.pile_rounds + 1):
        guesses = pile.guess(network)
        vector_to_parameters(start.clone(), tuner.parameters)
        tuner.tune(f"self-training {number}", adaptation.pile_steps, guesses, pile.base)
        change += (parameters_to_vector(tuner.parameters).detach() - start) / adaptation.pile_rounds
    vector_to_parameters(start + change, tuner.parameters)
    return sum(map(len, guesses.by_class))


class _Pile:
    def __init__(self, network: Network, domain: Domain, run: Run) -> None:
        self._run = run
        groups = [*(intent.texts for intent in domain.intents), domain.out_of_scope]
        self._examples = [text for texts in groups for text in texts]
        self._labels = torch.tensor(
            [label for label, texts in enumerate(groups) for _ in texts], device=run.device
        )
        self._texts = [*self._examples, *domain.unlabelled]
        read = [network.reader.read(text) for text in self._texts]
        spellings = torch.tensor(np.array([spelling_vector(one.seen) for one in read]), dtype=torch.float32)
        self._spellings = normalize(spellings, dim=-1).numpy()
        self._legibility = np.array([one.legibility for one in read], np.float32)
        vectors = self._vectors(network)
        self.base = vectors[len(self._examples) :]
        self._first: tuple[Tensor, Tensor] | None = self._features(network, vectors)
        # By the base model: a tuned one draws everything towards some class.
        self._is_near = may_belong(self._first[0], self._labels, self._first[1], len(groups))

    def guess(self, network: Network) -> Guesses:
        examples, queries = self._first or self._features(network, self._vectors(network))
        self._first = None
        return guess_labels(examples, self._labels, queries, self._is_near, network.manifest.prior)

    def _features(self, network: Network, vectors: Tensor) -> tuple[Tensor, Tensor]:
        texts = TextFeatures(
            vectors.cpu().numpy(), self._spellings, self._legibility, np.empty(0, np.float32)
        )
        rows = torch.from_numpy(prior.features(texts, network.manifest.prior)).to(vectors)
        return rows[: len(self._examples)], rows[len(self._examples) :]

    @torch.no_grad()
    def _vectors(self, network: Network) -> Tensor:
        vectors = []
        for start in range(0, len(self._texts), TEXTS_PER_PASS):
            self._run.progress("guessing labels", start, len(self._texts))
            with self._run.autocast():
                vectors.append(network.encode(self._texts[start : start + TEXTS_PER_PASS]).vectors)
        return torch.cat(vectors).float()


class _Tuner:
    """Pulls each class's texts towards a prototype."""

    def __init__(
        self, network: Network, domain: Domain, states_of: StateCache, adaptation: Adaptation, run: Run
    ) -> None:
        self._network, self._domain, self._states_of = network, domain, states_of
        self._adaptation, self._run = adaptation, run
        means = torch.stack([states_of.vectors(intent.texts).mean(0) for intent in domain.intents])
        self._prototypes = torch.nn.Parameter(normalize(means, dim=-1))
        self._tags = TagKeeper(network, domain, run) if network.tagger else None
        self._layers = unfreeze_layers(network, frozen_layers=0)
        self.parameters = [*self._layers, self._prototypes]

    def tune(self, stage: str, steps: int, guesses: Guesses, base: Tensor | None = None) -> None:
        """`base` holds the unlabelled queries' vectors under the base model."""
        network, domain, adaptation, run = self._network, self._domain, self._adaptation, self._run
        rate, scale, anchor = (
            (adaptation.rate, adaptation.scale, adaptation.anchor)
            if base is None
            else (adaptation.pile_rate, adaptation.pile_scale, adaptation.pile_anchor)
        )

        def pick(label: int, random: Random) -> tuple[str, Tensor]:
            own, guessed = domain.intents[label].texts, guesses.by_class[label]
            if base is not None and random.random() < min(
                GUESSED_SHARE, len(guessed) / (len(guessed) + len(own))
            ):
                return domain.unlabelled[place := random.choice(guessed)], base[place]
            return (text := random.choice(own)), self._states_of.vectors([text])[0]

        def loss_of(random: Random) -> Tensor:
            labels = random.choices(range(len(domain.intents)), k=TEXTS_PER_STEP)
            rows = [pick(label, random) for label in labels]
            far = (
                []
                if base is None
                else [
                    (domain.unlabelled[one], base[one]) for one in sample(guesses.far, FAR_PER_STEP, random)
                ]
            )
            texts = [as_typed(text, adaptation.typos, random) for text, _ in rows + far]
            if base is not None:
                texts = [drop_words(text, DROPPED_WORDS, random) for text in texts]
            with run.autocast():
                vectors = network.encode(texts).vectors
                tag_loss = self._tags.drift(random) if self._tags else 0
            cosines = vectors @ normalize(self._prototypes, dim=-1).T
            if base is not None:
                cosines = pad(cosines, (0, 1), value=NONE_COSINE)
            targets = torch.tensor(labels + [len(domain.intents)] * len(far), device=run.device)
            drift = 1 - (vectors * torch.stack([before for _, before in rows + far])).sum(1)
            held = (
                anchor * drift[: len(rows)].mean()
                + adaptation.anchor * drift[len(rows) :].sum() / FAR_PER_STEP
            )
            return cross_entropy(scale * cosines, targets) + held + TAG_WEIGHT * tag_loss

        optimise(stage, [(rate, self._layers), (1e-3, [self._prototypes])], steps, loss_of, run)
