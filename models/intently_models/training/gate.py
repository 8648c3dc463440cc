"""Whether a retrain helps a project: the recipe is tried with some examples held out, and judged on those."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import mean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intently_models.artifact.manifest import CalibrationSpec, Section
from intently_models.errors import ModelError
from intently_models.network import Network
from intently_models.training.adaptation import Adaptation, adapt, within_budget
from intently_models.training.calibrating import fit_calibration, negative_samples
from intently_models.training.domains import Domain, sample
from intently_models.training.loop import Run
from intently_models.training.simulation import ExportedModel, Serving, SimulatedProject

FEWEST_HELD_OUT = 15
MOST_HELD_OUT = 600
LOG_LOSS_SLACK = 0.01
MOST_COMPARISONS = 3
ENOUGH_HELD_OUT = 200  # to go by, even if chance could explain the result

HeldOut = list[tuple[str, int]]  # a text, and its class's place in the domain


class Result(NamedTuple):
    """Of one held-out example."""

    is_right: bool
    share: float  # of the classes' confidence, which its own class has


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
    base: Path,
    domain: Domain,
    adaptation: Adaptation,
    run: Run,
    encoder_dir: Path | None = None,
    serving: Serving | None = None,
) -> Verdict:
    """A loss that may be chance gets another comparison, with other examples held out. All of them count."""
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
    old: list[Result] = []
    new: list[Result] = []
    for _ in range(MOST_COMPARISONS):
        network = Network.load(base, encoder_dir)
        before, after, calibration = _compare(network, kept, held, adaptation, run, serving)
        used, old, new = used + held, old + before, new + after
        verdict = _verdict(old, new)
        if verdict.accepted or _is_clearly_worse(old, new) or len(used) >= ENOUGH_HELD_OUT:
            break
        kept, held = _hold_out(domain, used, random)
    return verdict.model_copy(update={"calibration": calibration})


def _compare(
    network: Network, kept: Domain, held: HeldOut, adaptation: Adaptation, run: Run, serving: Serving | None
) -> tuple[list[Result], list[Result], CalibrationSpec]:
    """The held-out examples before the recipe and after it, and a calibration for its result."""
    start = network.manifest.calibration
    if start is None:
        raise ModelError("The base model has no calibration: its training did not finish.")
    before = _results(SimulatedProject(ExportedModel(network), kept, serving), held, run)
    adapt(network.to(run.device), kept, adaptation, run)
    project = SimulatedProject(ExportedModel(network), kept, serving)
    # Still with the base's calibration, since the new one sees these very examples.
    after = _results(project, held, run)
    samples = [project.sample(text, label) for text, label in held]
    samples += negative_samples(project, held, run.random("negatives"))
    return before, after, fit_calibration(samples, start.matcher_weight, start)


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
    # From every class, since one that stores a query's very text wins it under any model.
    gone = {text for text, _ in held}
    intents = [
        replace(intent, examples=[text for text in intent.examples if text not in gone])
        for intent in domain.intents
    ]
    out_of_scope = [text for text in domain.out_of_scope if text not in gone]
    return replace(domain, intents=intents, out_of_scope=out_of_scope), held


def _results(project: SimulatedProject, held: HeldOut, run: Run) -> list[Result]:
    results = []
    for done, (text, label) in enumerate(held, 1):
        ranking, name = project.confidences(text), project.index.classes[label].stored.name
        results.append(Result(next(iter(ranking)) == name, ranking.get(name, 0) / sum(ranking.values())))
        run.progress("testing", done, len(held))
    return results


def _log_losses(results: Sequence[Result]) -> NDArray[np.float64]:
    # The floor keeps one mislabelled example from outweighing all the others.
    return np.array([-math.log(max(share, 0.01)) for _, share in results])


def _figures(results: Sequence[Result]) -> Figures:
    return Figures(accuracy=mean(right for right, _ in results), log_loss=_log_losses(results).mean())


def _is_clearly_worse(old: Sequence[Result], new: Sequence[Result]) -> bool:
    """Whether log loss has risen by more than two standard errors."""
    rises = _log_losses(new) - _log_losses(old)
    return bool(rises.mean() > 2 * rises.std() / len(rises) ** 0.5)


def _verdict(old: Sequence[Result], new: Sequence[Result]) -> Verdict:
    """A few dozen examples measure accuracy coarsely, so log loss settles what chance could explain."""
    before, after = _figures(old), _figures(new)
    changes = [now - then for (then, _), (now, _) in zip(old, new, strict=True)]
    won, lost = changes.count(1), changes.count(-1)
    by_chance = abs(won - lost) <= (won + lost) ** 0.5
    accepted = won > lost or (by_chance and after.log_loss <= before.log_loss + LOG_LOSS_SLACK)
    remark = ", a gap that chance explains" if accepted and lost > won else ""
    reason = (
        f"The retrained model is {'no worse' if accepted else 'worse'} on {len(old)} held-out examples: it "
        f"fixes {won} and breaks {lost}{remark}. Accuracy goes from {before.accuracy:.1%} to "
        f"{after.accuracy:.1%}, and log loss from {before.log_loss:.3f} to {after.log_loss:.3f}."
    )
    return Verdict(accepted=accepted, reason=reason, held_out=len(old), before=before, after=after)
