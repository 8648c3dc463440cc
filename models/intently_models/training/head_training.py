"""Training the head on made-up projects, through the engine that serves."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from intently_models.artifact.manifest import HeadSpec
from intently_models.matchers.base import MASKED
from intently_models.scoring.features import (
    DIRECT_FEATURES,
    FEATURES,
    PAIR_FEATURES,
    PROJECT_FEATURES,
    READING_FEATURES,
    WAYS_OUT_OF_SCOPE,
)
from intently_models.scoring.head import ASKS, SHARPNESS, Evidence, Head, Judgement
from intently_models.training.domains import Domain
from intently_models.training.loop import Run, optimise
from intently_models.training.made_up_projects import MadeUpProjects
from intently_models.training.made_up_questions import MadeUpQuestions
from intently_models.training.simulation import ExportedModel, SimulatedProject, Trial
from intently_models.training.stages import Stages
from intently_models.training.written_projects import WrittenProjects

QUESTIONS_PER_PROJECT = 36
WRITTEN_PROJECTS = 0.5
WIDTH = 40
TRIALS_PER_STEP, EPOCHS = 128, 12
RATE, ADAPTING_RATE = 5e-3, 5e-4
DIRECT_PACE = 10.0  # its inputs are not standardised, so it takes larger steps
BLUR = 0.8  # of a project's figures, in standard deviations
DECAY = 4e-4  # what separates the training files' queries finely does not carry over
RESTRAINT = 0.006  # of the corrections, so that the ridge's order stands where the head knows no better
SHARPENING_RESTRAINT = 0.05  # the project's own fit has set the scale, on its own texts
WHOLE_RESTRAINT = 16.0  # times more, where leave-one-out has tried the ridge on such texts
TRUST_WEIGHT, ASKED_WEIGHT, NEGATED_WEIGHT = 0.7, 1.5, 0.5
# Times more, for the rare message that has them: missing one costs a user more than a needless one does.
SEVERAL_WEIGHT, NEGATION_WEIGHT = 11.0, 2.0
WHOLE_PREFERENCE = 0.2  # for going by the whole wherever that is right, since a part is a gamble
WRONG_LABELS = 0.004  # they are explained by this, and not by blunting every confidence
PULL_TO_START = 2.0  # of a project's own fit, in trials


class Batch(NamedTuple):
    """Trials, filled out to one shape."""

    evidence: Evidence
    outcome: Tensor
    is_whole: Tensor
    right: Tensor
    asked: Tensor
    negated: Tensor

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Batch":
        def stacked(arrays: Sequence[np.ndarray], filler: float = 0) -> Tensor:
            result = np.full((len(arrays), *np.max([one.shape for one in arrays], 0)), filler, np.float32)
            for row, array in zip(result, arrays, strict=True):
                row[tuple(map(slice, array.shape))] = array
            return torch.from_numpy(result)

        evidence, outcome, is_whole, *truths = zip(*trials, strict=True)
        pairs, readings, logits, _ = zip(*evidence, strict=True)
        padding = stacked([np.zeros(len(rows)) for rows in readings], MASKED)
        filled = Evidence(stacked(pairs), stacked(readings), stacked(logits, MASKED), padding)
        return cls(filled, torch.tensor(outcome), torch.tensor(is_whole), *map(stacked, truths))


def draw_trials(
    model: ExportedModel, stages: Stages, domains: Sequence[Domain], unseen: Sequence[Domain]
) -> list[Trial]:
    frames, count, run, exclusion = stages.frames, stages.recipe.trials, stages.run, stages.exclusion
    composed, random = MadeUpProjects(model, frames, domains, unseen), run.random("trials")
    written = WrittenProjects(model, stages.written, stages.held_out)
    vocabulary = vocabulary_of(model)
    trials: list[Trial] = []
    while len(trials) < count:
        run.progress("trials", len(trials), count)
        project = (written if random.random() < WRITTEN_PROJECTS else composed).draw(random)
        source = MadeUpQuestions(project, frames, vocabulary)
        drawn = filter(
            None, (source.draw(random) for _ in range(QUESTIONS_PER_PROJECT * bool(project.asked)))
        )
        questions = [one for one in drawn if one.query.text.strip() and one.query.text not in exclusion]
        stored = exclusion.remove_from(project.stored)
        if all(intent.examples or intent.name for intent in stored.intents):
            trials += SimulatedProject(model, stored).trials(questions)
    run.progress("trials", count, count)
    return trials


def vocabulary_of(model: ExportedModel) -> list[str]:
    tokens = model.runtime.reader.tokenizer.get_vocab()
    return sorted(word for word in tokens if word.isalpha() and len(word) > 3) or ["word"]


def train_head(trials: Sequence[Trial], start: HeadSpec | None, run: Run) -> HeadSpec:
    """From `start`, it learns slowly and stays near. Its inputs are standardised only while it learns."""
    by_size = sorted(trials, key=lambda trial: len(trial.evidence.logits))  # which need little padding
    size = TRIALS_PER_STEP // 4
    batches = [Batch.of(by_size[first : first + size]) for first in range(0, len(trials), size)]
    standardisers = [
        _standardiser(np.concatenate([one.evidence[part].reshape(-1, len(names)) for one in trials]))
        for part, names in enumerate((PAIR_FEATURES, READING_FEATURES))
    ]
    is_of_project = torch.tensor([name in PROJECT_FEATURES for name in READING_FEATURES])
    is_read = [[name in way for way in WAYS_OUT_OF_SCOPE] for name in DIRECT_FEATURES]
    direct_pace = DIRECT_PACE * torch.tensor([*is_read, [True] * len(WAYS_OUT_OF_SCOPE)])
    direct_pace[:-1] *= start is None  # a few trials can place the boundary, and not shape it
    torch.manual_seed(run.seed)
    changes = [torch.zeros_like(one) for one in Head.of(start, torch)] if start else list(_random_head())
    origin = Head.of(start, torch) if start else [torch.zeros_like(one) for one in changes]

    def current() -> Head:
        moved = [*map(torch.matmul, standardisers, changes), *changes[2:-1], direct_pace * changes[-1]]
        return Head(*map(torch.add, origin, moved))

    def blurred(evidence: Evidence) -> Evidence:
        """Or it would know each project by its figures, and learn that project's labels by heart."""
        noise = (
            BLUR
            * is_of_project
            / standardisers[1].diagonal()[:-1]
            * torch.randn_like(evidence.readings[:, :1])
        )
        return evidence._replace(readings=evidence.readings + noise)

    def loss_of(random: Random) -> Tensor:
        head, drawn = current(), random.choices(batches, k=4)
        misfit = torch.cat(
            [_losses(head.judge(blurred(batch.evidence), torch), batch) for batch in drawn]
        ).mean()
        return misfit + DECAY * sum(one[:-1].square().sum() for one in changes[:-1])

    rates = [(ADAPTING_RATE if start else RATE, [one.requires_grad_() for one in changes])]
    optimise(
        "head",
        rates,
        1 + EPOCHS * len(trials) // TRIALS_PER_STEP,
        loss_of,
        Run(run.seed, "cpu", run.progress),
    )
    return _spec(current())


def fit_shift(start: HeadSpec, trials: Sequence[Trial]) -> list[float]:
    """How much sharper the head should be, and how much likelier "none of these". It does not move far.

    A project's few trials show how sure to be, and not what tells its queries from others.
    """
    head, batch = Head.of(start, torch), Batch.of(trials)
    shift = torch.zeros(2, requires_grad=True)
    optimiser = torch.optim.LBFGS([shift], max_iter=8, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        chances = _chances(_shifted(head, shift).judge(batch.evidence, torch), batch)
        total = (PULL_TO_START * shift.square().sum() - (chances + WRONG_LABELS).log().sum()) / len(trials)
        total.backward()
        return total

    optimiser.step(loss)
    return shift.detach().tolist()


def with_shift(head: HeadSpec, shift: Sequence[float]) -> HeadSpec:
    return _spec(_shifted(Head.of(head, torch), torch.tensor(shift)))


def _shifted(head: Head, shift: Tensor) -> Head:
    outputs, direct = head.reading_outputs.clone(), head.direct.clone()
    outputs[-1, SHARPNESS] += shift[0]
    direct[-1] += shift[1]
    return head._replace(reading_outputs=outputs, direct=direct)


def _chances(judgement: Judgement, batch: Batch) -> Tensor:
    """The probability of a right answer. Of several right ones, it must choose that which the whole favours.

    That costs nothing, and spares a message that only seemed to hold several requests.
    """
    outcomes = judgement.trust[..., None] * judgement.outcome
    classes = (outcomes[..., ASKS, None] * judgement.leading).sum(1) * batch.right
    own = outcomes.sum(1).gather(1, batch.outcome[:, None])[:, 0]
    favoured = batch.evidence.logits[:, 0].masked_fill(batch.right == 0, MASKED).argmax(1, keepdim=True)
    chosen = classes.gather(1, favoured)[:, 0]
    if_asking = torch.where(batch.right.any(1), chosen, own)  # the class may have missed the shortlist
    return torch.where(batch.outcome == ASKS, if_asking, own + classes.sum(1))


def _losses(judgement: Judgement, batch: Batch) -> Tensor:
    def log_loss(chances: Tensor, truths: Tensor) -> Tensor:
        return -(torch.where(truths > 0, chances, 1 - chances) + WRONG_LABELS / 2).log()

    is_real = (batch.evidence.logits > MASKED / 2).float()
    is_clause = batch.evidence.readings[..., READING_FEATURES.index("clause"), None]
    # The other intents are listed only beside a label, and their loss must not blunt its confidence.
    chances = judgement.asked / judgement.leading.clamp_min(1e-9) * judgement.leading.detach()
    asked = (log_loss(chances, batch.asked) * is_real * is_clause).sum((1, 2)) * (batch.outcome == ASKS)
    negated = (log_loss((judgement.negated * is_real).amax(1), batch.negated) * is_real[:, 0]).sum(1)
    # A text about one thing goes by its whole, and one of several requests by a clause.
    several = (batch.right.sum(1) > 1) & (batch.outcome == ASKS) & is_clause.any(1)[:, 0]
    trusted = torch.where(batch.is_whole, judgement.trust[:, 0], (judgement.trust * is_clause[..., 0]).sum(1))
    trust = -(trusted + WRONG_LABELS).log() * (batch.is_whole | several)
    suffices = batch.right.gather(1, batch.evidence.logits[:, 0].argmax(1, keepdim=True))[:, 0] * ~several
    trust = trust - WHOLE_PREFERENCE * suffices * (judgement.trust[:, 0] + WRONG_LABELS).log()
    departures = judgement.corrections.abs() * is_real
    departures = RESTRAINT * departures.sum(2) + SHARPENING_RESTRAINT * judgement.sharpening[..., 0] ** 2
    restraint = (judgement.trust.detach() * departures).sum(1) * (1 + WHOLE_RESTRAINT * batch.is_whole)
    misfit = -(_chances(judgement, batch) + WRONG_LABELS).log()
    asked = ASKED_WEIGHT * asked * (1 + SEVERAL_WEIGHT * several)
    negated = NEGATED_WEIGHT * negated * (1 + NEGATION_WEIGHT * batch.negated.any(1))
    return torch.add(misfit, asked + negated + TRUST_WEIGHT * trust + restraint)


def _standardiser(rows: np.ndarray) -> Tensor:
    """Turns a layer that reads standardised features into one that reads them as they are."""
    centre, spread = torch.from_numpy(rows.mean(0)), torch.from_numpy(rows.std(0)) + 0.05
    matrix = torch.diag(torch.cat([1 / spread, torch.ones(1)]))
    matrix[-1, :-1] = -centre / spread
    return matrix


def _random_head() -> Head:
    inputs = [len(PAIR_FEATURES), len(READING_FEATURES), WIDTH, WIDTH, 2 * WIDTH, WIDTH, WIDTH, WIDTH]
    inputs += [len(DIRECT_FEATURES)]
    outputs = [WIDTH, WIDTH, 1, WIDTH, WIDTH, WIDTH, 3, 5, len(WAYS_OUT_OF_SCOPE)]
    return Head(
        *(
            0.3 * torch.randn(rows + 1, columns) / rows**0.5
            for rows, columns in zip(inputs, outputs, strict=True)
        )
    )


def _spec(head: Head) -> HeadSpec:
    weights = {name: one.detach().double().round(decimals=5).tolist() for name, one in head._asdict().items()}
    return HeadSpec(features=list(FEATURES), weights=weights)
