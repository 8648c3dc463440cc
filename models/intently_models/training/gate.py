"""Whether a retrain helps a project: the recipe is tried with some examples held out, and judged on those.

The rival is the model that serves. Each held-out example is asked as it is stored, and as people type.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from statistics import mean, pstdev
from typing import NamedTuple

from intently_models.artifact.manifest import CalibrationSpec, Section
from intently_models.errors import ModelError
from intently_models.network import Network
from intently_models.training.adaptation import FEWEST_UNLABELLED, Adaptation, adapt, within_budget
from intently_models.training.calibrating import fit_calibration, negative_samples
from intently_models.training.domains import Domain, sample
from intently_models.training.loop import Run
from intently_models.training.noise import roughen
from intently_models.training.simulation import ExportedModel, Serving, SimulatedProject

FEWEST_HELD_OUT = 15
MOST_HELD_OUT = 600
ENOUGH_HELD_OUT = 120  # with fewer, other examples are held out in further comparisons
MOST_COMPARISONS = 3
ROUGH_COPIES = 2
LOG_LOSS_SLACK = 0.01
SHARPNESSES = [2 ** (step / 4) for step in range(-8, 3)]

HeldOut = list[tuple[str, int]]  # a text, and its class's place in the domain


class Result(NamedTuple):
    """Of one query."""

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


@dataclass(frozen=True)
class Incumbent:
    """The model that serves, if that is not the base but was retrained from it."""

    folder: Path
    has_seen: Callable[[str], bool]
    adaptation: Adaptation
    used_queries: bool


def judge(
    base: Path,
    domain: Domain,
    adaptation: Adaptation,
    run: Run,
    encoder_dir: Path | None = None,
    serving: Serving | None = None,
    incumbent: Incumbent | None = None,
) -> Verdict:
    """The number of comparisons depends on the project's size alone, and never on how one turns out."""
    domain, random = within_budget(domain, run.random("sample")), run.random("held out")
    kept, held = _hold_out(domain, [], random)
    if len(kept.intents) < 2 or len(held) < FEWEST_HELD_OUT:
        reason = (
            f"The project is too small to judge a retrain: {len(held)} examples can be held out, and it "
            f"takes {FEWEST_HELD_OUT}, with two classes or more. A class of three examples spares one, and "
            "a larger class one in five. Add examples."
        )
        return Verdict(accepted=False, reason=reason, held_out=len(held))
    has_pile = len(domain.unlabelled) >= FEWEST_UNLABELLED
    one_round = {"rounds": 1, "pile_rounds": 1}  # further ones mostly steady the first
    splits = [(kept, held)]
    while len(splits) < (1 if has_pile else min(MOST_COMPARISONS, math.ceil(ENOUGH_HELD_OUT / len(held)))):
        splits.append(_hold_out(domain, [row for _, rows in splits for row in rows], random))

    def rival(kept: Domain, held: HeldOut) -> Network:
        if incumbent is None:
            return Network.load(base, encoder_dir)
        if not any(incumbent.has_seen(text) for text, _ in held):
            return Network.load(incumbent.folder, encoder_dir)
        # It knows these examples by heart, so it is trained again as it was, but without them.
        seen = [replace(one, examples=list(filter(incumbent.has_seen, one.examples))) for one in kept.intents]
        earlier = Domain(
            kept.name, seen, kept.out_of_scope, unlabelled=kept.unlabelled if incumbent.used_queries else ()
        )
        network = Network.load(base, encoder_dir).to(run.device)
        adapt(network, earlier, incumbent.adaptation.model_copy(update=one_round), run)
        return network

    old: list[Result] = []
    new: list[Result] = []
    samples = []
    for kept, held in splits:
        asked = held + [(roughen(text, random), label) for text, label in held * ROUGH_COPIES]
        old += _results(SimulatedProject(ExportedModel(rival(kept, held)), kept, serving), asked, run)
        network = Network.load(base, encoder_dir).to(run.device)
        adapt(network, kept, adaptation.model_copy(update=one_round), run)
        project = SimulatedProject(ExportedModel(network), kept, serving)
        new += _results(project, asked, run)  # still with the base's calibration
        samples += [project.sample(text, label) for text, label in asked[: 2 * len(held)]]
        samples += negative_samples(project, asked[: 2 * len(held)], run.random("negatives"))
    if (start := network.manifest.calibration) is None:
        raise ModelError("The base model has no calibration: its training did not finish.")
    verdict = _verdict(old, new, sum(len(held) for _, held in splits), has_pile)
    return verdict.model_copy(update={"calibration": fit_calibration(samples, start.matcher_weight, start)})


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
    rankings = []
    for done, (text, label) in enumerate(held, 1):
        rankings.append((project.confidences(text), project.index.classes[label].stored.name))
        run.progress("testing", done, len(held))
    return _at_best_sharpness(rankings)


def _at_best_sharpness(rankings: Sequence[tuple[dict[str, float], str]]) -> list[Result]:
    """Training widens all margins. That is the calibration's to mend, and no loss."""

    def results(power: float) -> list[Result]:
        return [
            Result(
                next(iter(ranking)) == name,
                ranking.get(name, 0) ** power / sum(one**power for one in ranking.values()),
            )
            for ranking, name in rankings
        ]

    return min(map(results, SHARPNESSES), key=lambda own: mean(map(_log_loss, own)))


def _log_loss(result: Result) -> float:
    # The floor keeps one mislabelled example from outweighing all the others.
    return -math.log(max(result.share, 0.01))


def _figures(results: Sequence[Result]) -> Figures:
    return Figures(accuracy=mean(right for right, _ in results), log_loss=mean(map(_log_loss, results)))


def _verdict(old: Sequence[Result], new: Sequence[Result], held_out: int, has_pile: bool = False) -> Verdict:
    """A gap in accuracy that chance cannot explain decides, either way. Otherwise log loss does."""
    before, after = _figures(old), _figures(new)
    changes = [now - then for (then, _), (now, _) in zip(old, new, strict=True)]
    won, lost = changes.count(1), changes.count(-1)
    # An example's copies tend to be right or wrong together, so they count as one in the standard error.
    by_chance = abs(won - lost) <= ((won + lost) * len(old) / held_out) ** 0.5
    slack = LOG_LOSS_SLACK
    if has_pile:  # judged once, on few examples, and nearly always a gain: a loss must be beyond chance
        rises = [_log_loss(now) - _log_loss(then) for then, now in zip(old, new, strict=True)]
        slack = max(slack, pstdev(rises) / held_out**0.5)
    accepted = after.log_loss <= before.log_loss + slack if by_chance else won > lost
    remark = ", a gap that chance explains" if by_chance and won != lost else ""
    reason = (
        f"The retrained model is {'no worse' if accepted else 'worse'} than the active one on {held_out} "
        f"held-out examples, asked in {len(old)} ways: it fixes {won} and breaks {lost}{remark}. Accuracy "
        f"goes from {before.accuracy:.1%} to {after.accuracy:.1%}, and log loss from "
        f"{before.log_loss:.3f} to {after.log_loss:.3f}."
    )
    return Verdict(accepted=accepted, reason=reason, held_out=held_out, before=before, after=after)
