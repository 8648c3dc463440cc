"""Step 6, second part: one decision, which gives the label, the intents, the options and the group."""

from collections import defaultdict
from typing import NamedTuple

from intently_models.engine.answer import (
    DEFAULT_TOP_K,
    Answer,
    Options,
    Ranked,
    Reason,
    Requested,
    ThresholdSource,
)
from intently_models.engine.model import Model
from intently_models.engine.probabilities import Probabilities
from intently_models.engine.project import ProjectState, StoredClass
from intently_models.engine.reading import Message, Reading
from intently_models.engine.regression import Scores
from intently_models.engine.retrieval import Shortlist

MOST_OPTIONS = 5
OPTIONS_HOLD = 0.95  # of the probability that any class is right


class Entry(NamedTuple):
    """A class that may win."""

    place: int
    owner: StoredClass
    confidence: float  # on the project's scale


def no_classes(model: Model, message: Message, shortlist: Shortlist, options: Options) -> Answer:
    """The answer where no class may win, from which every other answer starts."""
    query = message.query
    return Answer(
        label=None,
        confidence=0,
        in_scope=0,
        reason="no_classes",
        matched_by=None,
        metadata=None,
        ranking=[],
        options=[],
        group=None,
        group_confidence=None,
        span=(0, len(query.text)),
        turn=query.turn,
        negated=None,
        intents=[] if options.multi else None,
        automatic=query.automatic,
        threshold=None,
        threshold_source=None,
        truncated=message.truncated,
        project=shortlist.project.name,
        model=model.id,
        revision=shortlist.project.revision,
        warnings=shortlist.warnings,
    )


def decode(
    model: Model,
    message: Message,
    shortlist: Shortlist,
    scores: Scores,
    chances: Probabilities,
    options: Options,
) -> Answer:
    project, answer = shortlist.project, no_classes(model, message, shortlist, options)
    ranking = _ranking(scores, chances, project, is_automatic=message.query.automatic)
    first = ranking[0]
    answer.confidence = first.confidence
    answer.ranking = [
        Ranked(label=entry.owner.name, confidence=entry.confidence)
        for entry in ranking[: options.top_k or DEFAULT_TOP_K]
    ]
    answer.threshold, answer.threshold_source = threshold_of(first.owner, model, project, options)
    if message.query.automatic:
        answer.reason = "out_of_scope"
        return answer

    unscaled = sum(chances.classes.item(entry.place) for entry in ranking)
    answer.in_scope = min(1.0, max(unscaled, sum(entry.confidence for entry in ranking)))
    # An owner who has stored one text in two places has not said where it belongs.
    is_contested = len(scores.exact_matches) > 1 and not project.multi_label
    is_match = first.confidence >= answer.threshold and not (chances.only_negates or is_contested)
    answer.reason = _reason(is_match, answer.in_scope)
    answer.matched_by = chances.matched_by
    reading = deciding_reading(message, chances, first.place)
    answer.span, answer.turn = message.readings[reading].span, message.readings[reading].turn
    others = ranking[is_match:]
    negated = max(others, key=lambda entry: chances.negated[entry.place], default=None)
    if negated and chances.negated[negated.place] >= 0.5:
        answer.negated = negated.owner.name
        others.remove(negated)
    if is_match:
        answer.label, answer.metadata, answer.options = (
            first.owner.name,
            first.owner.metadata,
            [first.owner.name],
        )
    elif answer.reason == "ambiguous":
        answer.options = _options(others or ranking)
    if is_match and options.multi:
        thresholds = [threshold_of(entry.owner, model, project, options)[0] for entry in others]
        answer.intents = _intents(
            message, chances, project, first, list(zip(others, thresholds, strict=True))
        )
    group, answer.group_confidence = _group(ranking, is_match, project)
    if answer.reason != "out_of_scope" or not chances.only_negates:
        is_sure = (answer.group_confidence or 0) >= threshold_of(None, model, project, options)[0]
        answer.group = group if is_sure else None
    return answer


def deciding_reading(message: Message, chances: Probabilities, place: int) -> int:
    return int(chances.by_reading[:, place].argmax())


def model_threshold(model: Model, project: ProjectState) -> float:
    """On the project's scale, where it lets the same texts pass."""
    return project.scaling.apply(model.runtime.manifest.threshold)


def threshold_of(
    owner: StoredClass | None, model: Model, project: ProjectState, options: Options
) -> tuple[float, ThresholdSource]:
    choices: dict[ThresholdSource, float | None] = {
        "request": options.threshold,
        "class": owner.threshold if owner else None,
        "project": project.threshold,
        "model": model_threshold(model, project),
    }
    return next((value, source) for source, value in choices.items() if value is not None)


def _ranking(
    scores: Scores, chances: Probabilities, project: ProjectState, is_automatic: bool
) -> list[Entry]:
    """A tie goes to the ridge's order."""
    own = chances.classes.tolist()
    owners = {place: column.owner for place, column in enumerate(scores.columns) if column.owner}
    places = sorted(owners, key=lambda place: -own[place])
    shares = [0.0 if is_automatic else own[place] for place in places]
    scaled = (
        map(project.scaling.apply, shares) if project.multi_label else project.scaling.apply_to_rivals(shares)
    )
    return [Entry(place, owners[place], share) for place, share in zip(places, scaled, strict=True)]


def _reason(is_match: bool, in_scope: float) -> Reason:
    return "match" if is_match else "ambiguous" if in_scope >= 0.5 else "out_of_scope"


def _options(ranking: list[Entry]) -> list[str]:
    names, left = [], OPTIONS_HOLD * sum(entry.confidence for entry in ranking)
    for entry in ranking[:MOST_OPTIONS]:
        names.append(entry.owner.name)
        if (left := left - entry.confidence) <= 0:
            break
    return names


def _group(ranking: list[Entry], is_match: bool, project: ProjectState) -> tuple[str | None, float | None]:
    """That of the label, or else the likeliest. A class with no group competes alone."""
    members: defaultdict[str | int, list[float]] = defaultdict(list)
    for entry in ranking:
        members[entry.owner.group or entry.place].append(entry.confidence)
    totals = {key: max(own) if project.multi_label else min(1.0, sum(own)) for key, own in members.items()}
    best = next(iter(totals)) if is_match else max(totals, key=totals.__getitem__)
    return (best, totals[best]) if isinstance(best, str) else (None, None)


def _intents(
    message: Message,
    chances: Probabilities,
    project: ProjectState,
    first: Entry,
    others: list[tuple[Entry, float]],
) -> list[Requested]:
    """The label, and each other class that reaches its threshold: in a clause of its own, or overlapping."""
    clauses = [row for row, reading in enumerate(message.readings) if reading.extent == "clause"]

    def best_clause(entry: Entry) -> tuple[float, Reading]:
        own = [row for row in clauses if project.multi_label or chances.asked[row].argmax() == entry.place]
        row = max(own, key=lambda row: chances.asked[row, entry.place], default=None)
        if row is None:
            return 0.0, message.readings[deciding_reading(message, chances, entry.place)]
        return project.scaling.apply(chances.asked.item(row, entry.place)), message.readings[row]

    found = []
    for entry, threshold in others:
        confidence, reading = best_clause(entry)
        if project.multi_label:
            confidence, reading = (
                entry.confidence,
                message.readings[deciding_reading(message, chances, entry.place)],
            )
        if confidence >= threshold and confidence > 0:
            found.append((entry, confidence, reading))
    alone = message.readings[deciding_reading(message, chances, first.place)]
    found.insert(
        0, (first, first.confidence, best_clause(first)[1] if found and not project.multi_label else alone)
    )
    return [
        Requested(
            label=entry.owner.name, confidence=confidence, metadata=entry.owner.metadata, span=reading.span
        )
        for entry, confidence, reading in sorted(found, key=lambda one: one[2].span or (-1, -1))
    ]
