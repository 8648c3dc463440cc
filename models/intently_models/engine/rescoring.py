"""What the matcher's own encoder decides: between close classes, and whether a negation declines a class."""

from collections.abc import Sequence

import numpy as np

from intently_models.arrays import Floats
from intently_models.runtime import Candidate, Encoding, Runtime
from intently_models.runtime.encoding import stack_features
from intently_models.scoring import prior
from intently_models.scoring.signals import Evidence
from intently_models.text.negation import without_negation
from intently_models.text.tokenization import MOST_CHARACTERS

# Of a refusal's log odds. "I can't log in" is unlike "how do I log in", and yet asks for the same.
MOST_RAISED = 2.0
_WORTH_CHECKING = 1 / (1 + np.exp(MOST_RAISED))
_NEUTRAL = 0.003  # the cosine that a text gains merely by losing a word


def rescore(
    runtime: Runtime,
    query: Encoding,
    candidates: Sequence[Candidate],
    evidence: Evidence,
    always: bool = False,
) -> Evidence:
    """The encoder is skipped where it could not change the answer, and in a model that has none."""
    spec, encoder = runtime.manifest.matcher_encoder, runtime.matcher_vectors
    if not (spec and encoder):
        return evidence
    is_close = always or _lead(evidence.prior) < spec.margin
    read = affirmed = (query.source or query.text)[:MOST_CHARACTERS]
    if spec.negation_weight and evidence.classes["opposed"].max() >= _WORTH_CHECKING:
        affirmed = without_negation(read)
    if not is_close and affirmed == read:
        return evidence

    encodings = [query, *(text for one in candidates for text in one.texts)]
    vectors = encoder.of(encodings)
    one_hot = np.eye(len(candidates), dtype="f").repeat([len(one.texts) for one in candidates], 0)
    changes = {}
    if is_close:
        regression = runtime.manifest.prior
        similarity = prior.similarities(stack_features(encodings)._replace(vectors=vectors), regression)
        changes["rescoring"] = spec.share * (
            prior.solve(similarity, one_hot, regression).scores[0] - evidence.prior
        )
    if affirmed != read:
        # A refusal comes nearer to a class without its negation. A complaint that it is about does not.
        gains = vectors[1:] @ (encoder.of_text(affirmed) - vectors[0]) @ one_hot / one_hot.sum(0)
        odds = np.exp((spec.negation_weight * (gains - _NEUTRAL)).clip(-20, MOST_RAISED))
        opposed = evidence.classes["opposed"].clip(max=0.9999)
        changes["opposed"] = opposed * odds / (opposed * odds + 1 - opposed)
    return evidence._replace(classes={**evidence.classes, **changes})


def _lead(priors: Floats) -> float:
    """A lone class has no rival to lose to."""
    *_, second, first = sorted([-np.inf, *priors.tolist()])
    return float(first - second)
