"""Adapting a trained model to one project's classes, while it stays near its base."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import NamedTuple

from pydantic import Field
from torch import Tensor
from torch.nn import Parameter

from intently_models.artifact.manifest import Section
from intently_models.network import Network
from intently_models.network.matcher_encoder import MatcherEncoder
from intently_models.training.domains import Domain, cap_examples, sample, with_queries
from intently_models.training.encoder_tuning import unfreeze_layers
from intently_models.training.head_training import with_shift
from intently_models.training.loop import Run, average_rounds
from intently_models.training.matcher_training import MatcherTraining, train_matcher
from intently_models.training.prototype_tuning import AnchoredEncoder, PrototypeTuner, Schedule
from intently_models.training.pseudo_labelling import PseudoLabeller
from intently_models.training.state_cache import StateCache
from intently_models.training.tagger_training import TagKeeper

MOST_CLASSES = 2000
MOST_TEXTS = 6000
MOST_UNLABELLED = 6000
FEWEST_UNLABELLED = 20
# Of an encoder's layers, the highest: a step is quicker than with all, and the result no worse.
TUNED_SHARE, MATCHER_TUNED_SHARE = 2 / 3, 1 / 3
MATCHER_ENCODER_STAGE = "matcher encoder"


class Adaptation(Section):
    steps: int = Field(120, ge=1)
    rate: float = Field(2e-4, gt=0)
    scale: float = 7.0
    anchor: float = 1.5
    """The weight of keeping each text's vector where the base model has it, which protects live queries."""
    rounds: int = Field(2, ge=1)
    """Runs of `steps` each from the base, whose weights are averaged."""
    keep: float = Field(0.5, gt=0, le=1)
    """The share of their change that is kept. With all of it, tidy examples spoil messy live queries."""
    typos: float = Field(0.3, ge=0, le=1)
    pile_steps: int = Field(200, ge=0)
    """With unlabelled queries: the steps of each round of self-training, in place of `steps`."""
    pile_rounds: int = Field(3, ge=1)
    pile_rate: float = Field(5e-4, gt=0)
    pile_scale: float = 10.0
    pile_anchor: float = 0.1
    """Lower, since those queries are what live ones look like."""

    def self_trains(self, domain: Domain) -> bool:
        return len(domain.unlabelled) >= FEWEST_UNLABELLED and self.pile_steps > 0

    def schedule(self, has_unlabelled: bool) -> Schedule:
        if has_unlabelled:
            return Schedule(self.pile_steps, self.pile_rate, self.pile_scale, self.pile_anchor, self.typos)
        return Schedule(self.steps, self.rate, self.scale, self.anchor, self.typos)

    def round_names(self, has_unlabelled: bool) -> list[str]:
        name, count = ("self-training", self.pile_rounds) if has_unlabelled else ("encoder", self.rounds)
        return [f"{name} {number}" for number in range(1, count + 1)]


def within_budget(domain: Domain, random: Random) -> Domain:
    """A sample of a large project: a few minutes of training would not reach the rest."""
    intents = sample([one for one in domain.intents if one.texts], MOST_CLASSES, random)
    domain = replace(domain, intents=intents, unlabelled=sample(domain.unlabelled, MOST_UNLABELLED, random))
    return cap_examples(domain, MOST_TEXTS // max(1, len(intents)), random)


class Adapted(NamedTuple):
    network: Network
    guessed: int  # the unlabelled queries that it guessed a label for, and learnt from


class _Start(NamedTuple):
    network: Network
    weights: Mapping[str, Tensor]
    encoder: AnchoredEncoder
    matcher_encoder: AnchoredEncoder | None
    tags: TagKeeper | None


class Adapter:
    """Trains one network several times over, each time from the base model's weights.

    The base model is loaded when it is first needed, and encodes the project's texts only once.
    """

    def __init__(self, base: Path, domain: Domain, run: Run, encoder_dir: Path | None = None) -> None:
        self.base, self.encoder_dir, self._run = base, encoder_dir, run
        self.domain = within_budget(domain, run.random("sample"))

    def base_network(self) -> Network:
        """Undoes the last training."""
        self._start.network.load_state_dict(self._start.weights)
        return self._start.network

    def adapt(self, domain: Domain, adaptation: Adaptation, run: Run) -> Adapted:
        """`domain` has some or all of the project's texts."""
        network, (_, _, encoder, matcher_encoder, tags) = self.base_network(), self._start
        # The matcher goes first: once the encoder knows the examples, their episodes have nothing to teach.
        # One that reads tags is left alone, or a project that has no negations would make it forget them.
        if not network.tagger and (episodic := with_queries([domain])):
            training = MatcherTraining(steps=adaptation.steps, rate=2e-4, projection_rate=2e-5)
            train_matcher(network, episodic, StateCache(network, [domain], run), training, run)
        tuner = PrototypeTuner(encoder, _upper_layers(network, TUNED_SHARE), domain, run, tags)
        has_unlabelled = adaptation.self_trains(domain)
        labeller = PseudoLabeller(network, domain, run) if has_unlabelled else None
        schedule, stages = adaptation.schedule(has_unlabelled), adaptation.round_names(has_unlabelled)

        def train(number: int) -> None:
            # A round that went on from the last would learn its wrong guesses by heart. So each starts anew.
            tuner.tune(stages[number - 1], schedule, labeller.guesses if labeller else None)
            if labeller and number < len(stages):
                labeller.guess_again()

        keep = 1 if has_unlabelled else adaptation.keep  # those queries are what live ones look like
        average_rounds(tuner.parameters, len(stages), train, keep)
        guesses = labeller.guesses if labeller else None
        if network.matcher_encoder and matcher_encoder:
            layers = _upper_layers(network.matcher_encoder, MATCHER_TUNED_SHARE)
            own_tuner = PrototypeTuner(matcher_encoder, layers, domain, run)
            average_rounds(
                own_tuner.parameters,
                1,
                lambda _: own_tuner.tune(MATCHER_ENCODER_STAGE, schedule, guesses),
                keep,
            )
        return Adapted(network, sum(map(len, guesses.by_class)) if guesses else 0)

    def fit_on_all(
        self, confidence_shift: Sequence[float], out: Path, adaptation: Adaptation, run: Run
    ) -> int:
        """The last training. Its folder stands alone: it holds the base's update and its own."""
        network, guessed = self.adapt(self.domain, adaptation, run)
        run.progress("storing", 0, 1)
        if network.matcher_encoder:
            network.matcher_encoder.record_tuning()
        manifest = network.manifest
        record = {"base": manifest.name, "adaptation": adaptation.model_dump(), "seed": run.seed}
        head = manifest.head and with_shift(manifest.head, confidence_shift)
        network.manifest = manifest.model_copy(update={"name": "retrained", "head": head, "training": record})
        network.save(out)
        return guessed

    @cached_property
    def _start(self) -> _Start:
        domain, run = self.domain, self._run
        run.progress("loading", 0, 1)
        network = Network.load(self.base, self.encoder_dir).to(run.device)
        texts = [*(text for intent in domain.intents for text in intent.texts), *domain.unlabelled]
        matcher_encoder = None
        if own := network.matcher_encoder:
            matcher_encoder = AnchoredEncoder.of(
                lambda texts: own.vectors([network.reader.read(text).source for text in texts]), texts, run
            )
        return _Start(
            network,
            copy.deepcopy(network.state_dict()),
            AnchoredEncoder.of(network.vectors, texts, run),
            matcher_encoder,
            TagKeeper(network, domain, run) if network.tagger else None,
        )


def _upper_layers(network: Network | MatcherEncoder, share: float) -> list[Parameter]:
    return unfreeze_layers(network, int(round((1 - share) * network.encoder.config.num_hidden_layers, 6)))
