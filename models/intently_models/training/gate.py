"""Retraining for a project: judge the recipe on held-out examples, and only then fit on all of them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np
from numpy.typing import NDArray

from intently_models.calibration import Calibration
from intently_models.errors import ModelError
from intently_models.manifest import CalibrationSpec, Section
from intently_models.network import Network
from intently_models.training.adaptation import Adaptation, adapt, within_budget
from intently_models.training.calibrating import fit_calibration, negative_trials
from intently_models.training.domains import Domain, sample
from intently_models.training.episodes import ABSENT
from intently_models.training.loop import Run
from intently_models.training.trial import Bench, Trial, TrialProject

FEWEST_HELD_OUT = 15
MOST_HELD_OUT = 600
LOG_LOSS_SLACK = 0.01
MOST_LOOKS = 3
ENOUGH_HELD_OUT = 200  # to go by, even if chance could explain the result

HeldOut = list[tuple[str, int]]  # a text, and its class's place in the domain
Chances = list[tuple[bool, float]]  # for each, whether that class leads, and its share of the confidence


class Figures(Section):
    accuracy: float
    log_loss: float
    """The mean of -log of the right class's share of the confidence. It moves before accuracy does."""


class Verdict(Section):
    accepted: bool
    reason: str
    held_out: int
    before: Figures | None = None
    after: Figures | None = None
    calibration: CalibrationSpec | None = None
    """Fitted on the held-out examples, which the final model will have seen."""


def judge(
    base: Path, domain: Domain, adaptation: Adaptation, run: Run, encoder_dir: Path | None = None
) -> Verdict:
    """A loss that may be chance gets another look, with other examples held out. All looks count."""
    domain, random = within_budget(domain, run.random("sample")), run.random("held out")
    kept, held = _hold_out(domain, [], random)
    if len(kept.intents) < 2 or len(held) < FEWEST_HELD_OUT:
        reason = (
            f"The project is too small to judge a retrain: {len(held)} examples can be held out, and it "
            f"takes {FEWEST_HELD_OUT}, with two classes or more. A class of three examples spares one, and "
            "a larger class one in five. Add examples."
        )
        return Verdict(accepted=False, reason=reason, held_out=len(held))

    used: HeldOut = []
    old: Chances = []
    new: Chances = []
    for _ in range(MOST_LOOKS):
        before, after, calibration = _look(Network.load(base, encoder_dir), kept, held, adaptation, run)
        used, old, new = used + held, old + before, new + after
        verdict = _compare(old, new)
        if verdict.accepted or _is_clearly_worse(old, new) or len(used) >= ENOUGH_HELD_OUT:
            break
        kept, held = _hold_out(domain, used, random)
    return verdict.model_copy(update={"calibration": calibration})


def _look(
    network: Network, kept: Domain, held: HeldOut, adaptation: Adaptation, run: Run
) -> tuple[Chances, Chances, CalibrationSpec]:
    """The held-out examples before the recipe and after it, and a calibration for its result."""
    start = network.manifest.calibration
    if start is None:
        raise ModelError("The base model has no calibration: its training did not finish.")
    before = _ask(TrialProject(Bench(network), kept.intents), held, run)
    adapt(network.to(run.device), kept, adaptation, run)
    bench = Bench(network)
    project = TrialProject(bench, kept.intents)
    after = _ask(project, held, run)
    negatives = negative_trials(bench, project, held, run.random("negatives"))
    calibration = fit_calibration([*after, *negatives], start.matcher_weight, start)
    # Both by the base's calibration, since the new one has seen these very examples.
    return _chances(before, start), _chances(after, start), calibration


def retrain(
    base: Path,
    domain: Domain,
    verdict: Verdict,
    out: Path,
    adaptation: Adaptation,
    run: Run,
    encoder_dir: Path | None = None,
) -> None:
    """Write a model folder that stands alone: it holds the base's update as well as its own."""
    network = Network.load(base, encoder_dir).to(run.device)
    adapt(network, within_budget(domain, run.random("sample")), adaptation, run)
    manifest = network.manifest
    record = {"base": manifest.name, "adaptation": adaptation.model_dump(), "seed": run.seed}
    network.manifest = manifest.model_copy(
        update={
            "name": "retrained",
            "calibration": verdict.calibration or manifest.calibration,
            "training": record,
        }
    )
    network.save(out)


def _hold_out(domain: Domain, used: HeldOut, random: Random) -> tuple[Domain, HeldOut]:
    spare = [
        (text, label)
        for label, intent in enumerate(domain.intents)
        for text in sample(
            [one for one in intent.examples if (one, label) not in used],
            (len(intent.examples) + 2) // 5,
            random,
        )
    ]
    held = sample(spare, MOST_HELD_OUT, random)
    gone = set(held)
    intents = [
        replace(intent, examples=[text for text in intent.examples if (text, label) not in gone])
        for label, intent in enumerate(domain.intents)
    ]
    return replace(domain, intents=intents), held


def _ask(project: TrialProject, held: HeldOut, run: Run) -> list[Trial]:
    trials = []
    for done, (text, label) in enumerate(held, 1):
        trials.append(project.ask(text, label))
        run.progress("testing", done, len(held))
    return trials


def _chances(trials: Sequence[Trial], spec: CalibrationSpec) -> Chances:
    calibration = Calibration(spec)
    rows = []
    for trial in trials:
        confidences = calibration.confidences(trial.evidence)
        share = 0.0 if trial.target == ABSENT else confidences[trial.target] / confidences.sum()
        rows.append((bool(confidences.argmax() == trial.target), share))
    return rows


def _log_losses(rows: Chances) -> NDArray[np.float64]:
    # The floor keeps one mislabelled example from outweighing all the others.
    return np.array([-math.log(max(share, 0.01)) for _, share in rows])


def _figures(rows: Chances) -> Figures:
    return Figures(accuracy=mean(right for right, _ in rows), log_loss=_log_losses(rows).mean())


def _is_clearly_worse(old: Chances, new: Chances) -> bool:
    """Whether log loss has risen by more than two standard errors."""
    rises = _log_losses(new) - _log_losses(old)
    return bool(rises.mean() > 2 * rises.std() / len(rises) ** 0.5)


def _compare(old: Chances, new: Chances) -> Verdict:
    """A few dozen examples measure accuracy coarsely, so log loss settles what chance could explain."""
    before, after = _figures(old), _figures(new)
    changes = [now - then for (then, _), (now, _) in zip(old, new, strict=True)]
    won, lost = changes.count(1), changes.count(-1)
    by_chance = abs(won - lost) <= (won + lost) ** 0.5
    accepted = won > lost or (by_chance and after.log_loss <= before.log_loss + LOG_LOSS_SLACK)
    excuse = ", a gap that chance explains" if accepted and lost > won else ""
    reason = (
        f"The retrained model is {'no worse' if accepted else 'worse'} on {len(old)} held-out examples: it "
        f"mends {won} and breaks {lost}{excuse}. Accuracy goes from {before.accuracy:.1%} to "
        f"{after.accuracy:.1%}, and log loss from {before.log_loss:.3f} to {after.log_loss:.3f}."
    )
    return Verdict(accepted=accepted, reason=reason, held_out=len(old), before=before, after=after)
