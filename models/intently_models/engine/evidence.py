"""Step 5: all that is known of each reading and each class, as the head reads it (`scoring/features.py`)."""

import math

import numpy as np
import regex

from intently_models.arrays import Floats
from intently_models.engine.matching import Matches
from intently_models.engine.reading import Message
from intently_models.engine.regression import Scores
from intently_models.scoring.features import LONG_TEXT, PAIR_FEATURES, PROJECT_FEATURES
from intently_models.scoring.fit import expected_outside, link, log_share, scope_score
from intently_models.scoring.head import Evidence
from intently_models.scoring.pairs import filled
from intently_models.tags import FOLLOW_UP, NEGATED, RELEVANT, STARTS

_LETTER = regex.compile(r"[\p{L}\p{M}]")
_DISTANCE_RATIO, _EXAMPLES = map(PAIR_FEATURES.index, ("distance ratio", "examples"))
_EXTENTS = ("whole", "request", "clause", "turn")
_KINDS = ("subject", "header", "quote", "forward", "signature", "code")


def collect(message: Message, scores: Scores, matches: Matches) -> Evidence:
    total = scores.scores + matches.scores
    logits = np.float32(scores.fit.spec.scale) * link(total)
    explained = log_share(scores.prediction.explained)
    pairs = _of_pairs(scores, matches, total, logits, explained)
    return Evidence(pairs, _of_readings(message, scores, total, explained.tolist()), logits)


def _of_pairs(scores: Scores, matches: Matches, total: Floats, logits: Floats, explained: Floats) -> Floats:
    figures, shares = scores.fit.figures, np.exp(logits - logits.max(1, keepdims=True))
    outside = expected_outside(figures, scores.pairs[..., _EXAMPLES])
    in_scope = scope_score(total, explained[:, None]) - outside
    features = {
        "score": total,
        "scope score": in_scope,
        "scope score by gap": in_scope * figures["gap"],
        "margin": (total - _best_other(total.T).T).clip(-0.5),
        "share": shares / shares.sum(1, keepdims=True),
        "score of the whole": total[0],
        "leads in the whole": total[0] == total[0].max(),
        "best score elsewhere": _best_other(total),
        "distance ratio of the whole": scores.pairs[0, :, _DISTANCE_RATIO],
        "matched": matches.is_judged,
        "matcher": matches.scores,
        "opposed": matches.opposed,
    }
    return filled(scores.pairs.copy(), features)


def _best_other(values: Floats) -> Floats:
    """For each row, the greatest value in the other rows; 0 if there are none."""
    if len(values) == 1:
        return np.zeros_like(values)
    second, first = np.sort(values, 0)[-2:]
    return np.asarray(np.where(values == first, second, first))


def _of_readings(message: Message, scores: Scores, total: Floats, explained: list[float]) -> Floats:
    readings, own, figures = message.readings, scores.readings, scores.fit.figures
    merits = (total.max(1) * own.tags[:, RELEVANT] * (1 - own.tags[:, NEGATED])).tolist()
    clauses = [row for row, one in enumerate(readings) if one.extent == "clause" and one.kind == "body"]
    shared = [
        math.log(len(readings)),
        readings[-1].turns_back > 0,
        message.own_share,
        math.log(min(own.n_token[0], LONG_TEXT)),
        math.log(len(scores.columns)),
        *(
            max((readings[row].tags[tag] for row in clauses), default=0)
            for tag in (STARTS, RELEVANT, FOLLOW_UP)
        ),
        figures["gap"] ** 2,
        *readings[0].tags,
        *(figures[name] for name in PROJECT_FEATURES),
    ]
    rows = []
    for row, reading in enumerate(readings):
        start = reading.encoding.text[:100].replace(" ", "")
        later = (
            merit for merit, one in zip(merits, readings, strict=True) if one.turns_back < reading.turns_back
        )
        values = [
            *(reading.extent == extent for extent in _EXTENTS),
            *(reading.kind == kind for kind in _KINDS),
            math.log1p(reading.turns_back),
            reading.turns_back and own.vectors[row] @ own.vectors[0],
            reading.turns_back and own.seconds[row] @ own.seconds[0],
            [row] == clauses[-1:],
            len(_LETTER.findall(start)) / max(1, len(start)),
            " " not in reading.encoding.text and start.isascii(),
            explained[row],
            explained[row] - figures["absent explained"],
            math.log(min(own.n_token[row], LONG_TEXT)),
            own.known_share[row],
            max(later, default=0),
            max((merits[other] for other in clauses if other != row), default=0),
        ]
        rows.append([*values, *reading.tags.tolist(), *own.tags[row].tolist(), *shared])
    return np.array(rows, np.float32)
