"""Adapting a trained model to one project's classes, while it stays near its base."""

from dataclasses import replace
from pathlib import Path
from random import Random

from pydantic import Field

from intently_models.artifact.manifest import CalibrationSpec, Section
from intently_models.network import Network
from intently_models.training.domains import Domain, cap_examples, sample, with_queries
from intently_models.training.loop import Run, average_rounds
from intently_models.training.matcher_training import MatcherTraining, train_matcher
from intently_models.training.prototype_tuning import PrototypeTuner, Schedule
from intently_models.training.pseudo_labelling import PseudoLabeller
from intently_models.training.state_cache import StateCache

MOST_CLASSES = 2000
MOST_TEXTS = 6000
MOST_UNLABELLED = 6000
FEWEST_UNLABELLED = 20


class Adaptation(Section):
    steps: int = Field(120, ge=1)
    rate: float = Field(2e-4, gt=0)
    scale: float = 7.0
    anchor: float = 1.5
    """The weight of keeping each text's vector where the base model has it, which protects live queries."""
    rounds: int = Field(2, ge=1)
    """Runs of `steps` each from the base, whose weights are averaged."""
    typos: float = Field(0.3, ge=0, le=1)
    pile_steps: int = Field(200, ge=0)
    """With unlabelled queries: the steps of each round of self-training, in place of `steps`."""
    pile_rounds: int = Field(3, ge=1)
    pile_rate: float = Field(5e-4, gt=0)
    pile_scale: float = 10.0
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
    tuner = PrototypeTuner(network, domain, states_of, run)
    if len(domain.unlabelled) >= FEWEST_UNLABELLED and adaptation.pile_steps:
        return _self_train(tuner, PseudoLabeller(network, domain, run), adaptation)
    schedule = Schedule(
        adaptation.steps, adaptation.rate, adaptation.scale, adaptation.anchor, adaptation.typos
    )
    average_rounds(
        tuner.parameters, adaptation.rounds, lambda number: tuner.tune(f"encoder {number}", schedule)
    )
    return 0


def _self_train(tuner: PrototypeTuner, labeller: PseudoLabeller, adaptation: Adaptation) -> int:
    """A round that went on from the last would learn its wrong guesses by heart. So each starts anew."""
    schedule = Schedule(
        adaptation.pile_steps,
        adaptation.pile_rate,
        adaptation.pile_scale,
        adaptation.pile_anchor,
        adaptation.typos,
    )

    def train(number: int) -> None:
        tuner.tune(f"self-training {number}", schedule, labeller.guesses)
        if number < adaptation.pile_rounds:
            labeller.guess_again()

    average_rounds(tuner.parameters, adaptation.pile_rounds, train)
    return sum(map(len, labeller.guesses.by_class))
