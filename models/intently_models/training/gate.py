"""Whether a retrain helps a project: the recipe is tried with some examples held out, and judged on those.

The rival is the model that serves. Each held-out example is asked as it is stored, and as people type.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from statistics import fmean, mean, pstdev
from typing import NamedTuple

from pydantic import Field

from intently_models.artifact.manifest import Section
from intently_models.engine import Query
from intently_models.errors import ModelError
from intently_models.network import Network
from intently_models.training.adaptation import FEWEST_UNLABELLED, Adaptation, Adapter
from intently_models.training.domains import Domain, sample
from intently_models.training.head_training import fit_shift, vocabulary_of
from intently_models.training.loop import Run
from intently_models.training.noise import junk, roughen
from intently_models.training.simulation import ExportedModel, Question, Serving, SimulatedProject, Trial
from intently_models.training.torch_runtime import TorchRuntime

FEWEST_HELD_OUT = 15
MOST_HELD_OUT = 600
ENOUGH_HELD_OUT = 120  # for fewer, a second fifth is held out, and then there is a second comparison
FEWEST_KEPT = 2  # of a class
MOST_TRIALS = 200  # of one comparison, for the fit of confidence
TEXTS_PER_REPORT = 64
LOG_LOSS_SLACK = 0.01
SHARPNESSES = [2 ** (step / 4) for step in range(-8, 3)]

HeldOut = list[tuple[str, list[int]]]  # a text, and the places in the domain of the classes that hold it


class Result(NamedTuple):
    """Of one query."""

    is_right: bool
    share: float  # the probability of the right answer, given that the query is in scope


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
    confidence_shift: list[float] = Field(default_factory=lambda: [0.0, 0.0])
    """Fitted on the held-out examples, which the final model will have seen."""


@dataclass(frozen=True)
class Incumbent:
    """The model that serves, if that is not the base but was retrained from it."""

    folder: Path
    has_seen: Callable[[str], bool]
    adaptation: Adaptation
    used_queries: bool


def judge(
    adapter: Adapter,
    adaptation: Adaptation,
    run: Run,
    prepare: Callable[[Path], Path],
    serving: Serving | None = None,
    incumbent: Incumbent | None = None,
) -> Verdict:
    """The number of comparisons depends on the project's size alone, and never on how one turns out.

    `prepare` gives a model folder's export. Only its settings are read: both models run on the run's device.
    """
    domain, random = adapter.domain, run.random("held out")
    fifths = 1 if len(_hold_out(domain, 1, [], random)[1]) >= ENOUGH_HELD_OUT else 2
    kept, held = _hold_out(domain, fifths, [], random)
    if len(kept.intents) < 2 or len(held) < FEWEST_HELD_OUT:
        reason = (
            f"The project is too small to judge a retrain: {len(held)} examples can be held out, and it "
            f"takes {FEWEST_HELD_OUT}, with two classes or more. A class of three examples spares one, and "
            "a larger class two in five. Add examples."
        )
        return Verdict(accepted=False, reason=reason, held_out=len(held))
    has_unlabelled = len(domain.unlabelled) >= FEWEST_UNLABELLED
    one_round = {"rounds": 1, "pile_rounds": 1}  # further ones mostly steady the first
    splits = [(kept, held)]
    if len(held) < ENOUGH_HELD_OUT and not has_unlabelled:
        splits.append(_hold_out(domain, fifths, held, random))

    def answering(network: Network, folder: Path) -> ExportedModel:
        run.progress("testing", 0, 1)
        return ExportedModel(TorchRuntime(network, prepare(folder), run))

    def rival(kept: Domain, held: HeldOut) -> ExportedModel:
        if incumbent is None:
            return answering(adapter.base_network(), adapter.base)
        if not any(incumbent.has_seen(text) for text, _ in held):
            network = Network.load(incumbent.folder, adapter.encoder_dir).to(run.device)
            return answering(network, incumbent.folder)
        # It knows these examples by heart, so it is trained again as it was, but without them.
        seen = [replace(one, examples=list(filter(incumbent.has_seen, one.examples))) for one in kept.intents]
        earlier = Domain(
            kept.name, seen, kept.out_of_scope, unlabelled=kept.unlabelled if incumbent.used_queries else ()
        )
        network, _ = adapter.adapt(earlier, incumbent.adaptation.model_copy(update=one_round), run)
        return answering(network, adapter.base)

    old: list[Result] = []
    new: list[Result] = []
    trials: list[Trial] = []
    for kept, held in splits:
        asked = held + [(roughen(text, random), labels) for text, labels in held]
        old += _results(SimulatedProject(rival(kept, held), kept, serving), asked, run)
        network, _ = adapter.adapt(kept, adaptation.model_copy(update=one_round), run)
        model = answering(network, adapter.base)
        new += _results(project := SimulatedProject(model, kept, serving), asked, run)
        run.progress("calibrating", 0, 1)
        trials += _trials(project, sample(asked, MOST_TRIALS, random), vocabulary_of(model), random)
    if (head := network.manifest.head) is None:
        raise ModelError("The base model has no head: its training did not finish.")
    verdict = _verdict(old, new, sum(len(held) for _, held in splits), has_unlabelled)
    return verdict.model_copy(update={"confidence_shift": fit_shift(head, trials)})


def _trials(
    project: SimulatedProject, held: HeldOut, vocabulary: Sequence[str], random: Random
) -> list[Trial]:
    """A fifth are out of scope, as in the head's training: junk, and examples whose classes are left out."""
    questions = [Question(Query(text), labels) for text, labels in held]
    questions += [Question(Query(junk(vocabulary, random))) for _ in range(len(held) // 8)]
    trials = project.trials(questions)
    for text, labels in sample(held, len(held) // 8, random):
        if len(labels) < len(project.index.classes):
            trials += project.trials([Question(Query(text))], left_out=set(labels))
    return trials


def _hold_out(domain: Domain, fifths: int, used: HeldOut, random: Random) -> tuple[Domain, HeldOut]:
    labels: dict[str, list[int]] = {}
    for label, intent in enumerate(domain.intents):
        for text in intent.examples:
            labels.setdefault(text, []).append(label)
    taken = {text for text, _ in used}
    spare = []
    for intent in domain.intents:
        count = min((fifths * len(intent.examples) + 2) // 5, max(0, len(intent.examples) - FEWEST_KEPT))
        spare += sample([text for text in intent.examples if text not in taken], count, random)
    held = [(text, labels[text]) for text in sample(list(dict.fromkeys(spare)), MOST_HELD_OUT, random)]
    # From every class, since one that stores a query's very text wins it under any model.
    gone = {text for text, _ in held}
    intents = [
        replace(intent, examples=[text for text in intent.examples if text not in gone])
        for intent in domain.intents
    ]
    out_of_scope = [text for text in domain.out_of_scope if text not in gone]
    return replace(domain, intents=intents, out_of_scope=out_of_scope), held


def _results(project: SimulatedProject, held: HeldOut, run: Run) -> list[Result]:
    rankings: list[dict[int, float]] = []
    for start in range(0, len(held), TEXTS_PER_REPORT):
        run.progress("testing", start, len(held))
        rankings += project.confidences([text for text, _ in held[start : start + TEXTS_PER_REPORT]])
    overlap = project.index.project.multi_label
    return _at_best_sharpness(rankings, held, _of_overlapping_labels if overlap else _of_one_label)


def _at_best_sharpness(
    rankings: Sequence[dict[int, float]],
    held: HeldOut,
    result: Callable[[dict[int, float], list[int], float], Result],
) -> list[Result]:
    """Training widens all margins. That is for the fit of confidence to mend, and no loss."""
    tries = (
        [result(ranking, labels, power) for ranking, (_, labels) in zip(rankings, held, strict=True)]
        for power in SHARPNESSES
    )
    return min(tries, key=lambda results: fmean(map(_log_loss, results)))


def _of_one_label(ranking: dict[int, float], labels: list[int], power: float) -> Result:
    own, total = (sum(ranking.get(label, 0) ** power for label in some) for some in (labels, ranking))
    return Result(next(iter(ranking)) in labels, own / total)


def _of_overlapping_labels(ranking: dict[int, float], labels: list[int], power: float) -> Result:
    """Each label is a yes or a no, and all must be right."""
    chances = dict.fromkeys(labels, 0.0) | ranking
    rights = [chance if label in labels else 1 - chance for label, chance in chances.items()]
    return Result(
        min(rights) > 0.5, math.prod(one**power / (one**power + (1 - one) ** power) for one in rights)
    )


def _log_loss(result: Result) -> float:
    # The floor keeps one mislabelled example from outweighing all the others.
    return -math.log(max(result.share, 0.01))


def _figures(results: Sequence[Result]) -> Figures:
    return Figures(accuracy=mean(right for right, _ in results), log_loss=mean(map(_log_loss, results)))


def _verdict(
    old: Sequence[Result], new: Sequence[Result], held_out: int, has_unlabelled: bool = False
) -> Verdict:
    """A gap in accuracy that chance cannot explain decides, either way. Otherwise log loss does."""
    before, after = _figures(old), _figures(new)
    changes = [now - then for (then, _), (now, _) in zip(old, new, strict=True)]
    won, lost = changes.count(1), changes.count(-1)
    # An example and its copy tend to be right or wrong together, so they count as one in the standard error.
    by_chance = abs(won - lost) <= ((won + lost) * len(old) / held_out) ** 0.5
    slack = LOG_LOSS_SLACK
    if has_unlabelled:  # judged once, on few examples, and nearly always a gain: a loss must be beyond chance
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
