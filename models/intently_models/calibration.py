"""From raw scores to probabilities that leave room for "none of these".

A softmax alone cannot say that nothing fits. So a small network looks at how well the leading class fits
in absolute terms, and gives two numbers: the chance that any class on the shortlist is right, and the
temperature of the softmax that shares this chance out.
"""

from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from intently_models.encoding import Floats, Heads
from intently_models.errors import ModelError
from intently_models.manifest import CalibrationSpec

CLASS_SIGNALS = ("prior", "matcher", "nearest", "average", "spelling", "cohesion", "fewness")
RIVAL_SIGNALS = ("rival's prior", "rival's nearest", "no rival")
QUERY_SIGNALS = ("explained", "legibility", "norm", "letters", "shortness", "pieces")
SIGNALS = (*CLASS_SIGNALS, *RIVAL_SIGNALS, *QUERY_SIGNALS)
N_SIGNALS = len(SIGNALS)
BASE_SCALE = 10.0

_LETTERS = regex.compile(r"[\p{L}\p{M}]+")


class Evidence(NamedTuple):
    classes: Floats  # [n_way, CLASS_SIGNALS]
    query: Floats  # [QUERY_SIGNALS]

    @property
    def prior(self) -> Floats:
        return self.classes[:, 0]

    @property
    def matcher(self) -> Floats:
        return self.classes[:, 1]

    def scores(self, matcher_weight: float) -> Floats:
        return self.prior + np.float32(matcher_weight) * self.matcher

    def signals(self, scores: Floats) -> Floats:
        """The network's input: the signals of the leading class, of the runner-up and of the query."""
        order = np.argsort(-scores, kind="stable")
        rival = [*self.classes[order[1], [0, 2]], 0] if len(order) > 1 else [0, 0, 1]
        return np.concatenate([self.classes[order[0]], rival, self.query], dtype=np.float32)


def class_signals(
    weights: Floats, matcher: Floats, similarities: Floats, heads: Heads, sizes: NDArray[np.int64]
) -> Floats:
    """`similarities` and `heads` have the query first, and then the shortlist's texts class by class."""
    starts = sizes.cumsum() - sizes
    to_query = similarities[0, 1:]
    blocks = np.add.reduceat(np.add.reduceat(similarities[1:, 1:], starts), starts, 1)
    columns = [
        np.add.reduceat(weights, starts),
        matcher,
        np.maximum.reduceat(to_query, starts),
        np.add.reduceat(to_query, starts) / sizes,
        np.maximum.reduceat(heads.spellings[1:] @ heads.spellings[0], starts),
        np.where(sizes > 1, (blocks.diagonal() - sizes) / np.maximum(1, sizes * (sizes - 1)), 0.5),
        1 / sizes,
    ]
    return np.array(columns, np.float32).T


def query_signals(text: str, n_tokens: int, heads: Heads, explained: float) -> Floats:
    """What tells junk from a question. `explained` is how much of the query the shortlist accounts for."""
    start = text[:200].replace(" ", "")
    letters = sum(map(len, _LETTERS.findall(start)))
    signals = [
        explained,
        heads.legibility[0],
        np.log(heads.norms[0]),
        letters / max(1, len(start)),
        1 / max(1, letters) ** 0.5,
        min(1.0, n_tokens / max(1, letters)),
    ]
    return np.array(signals, np.float32)


class Calibration:
    def __init__(self, spec: CalibrationSpec) -> None:
        self._matcher_weight = spec.matcher_weight
        try:
            self._hidden = np.array(spec.hidden.weight), np.array(spec.hidden.bias)
            self._output = np.array(spec.output.weight), np.array(spec.output.bias)
            self._judge(np.zeros(N_SIGNALS, np.float32))
        except ValueError as error:
            raise ModelError(f"The model's calibration has the wrong shape: {error}") from error

    def confidences(self, evidence: Evidence) -> NDArray[np.float64]:
        scores = evidence.scores(self._matcher_weight)
        in_scope, log_scale = self._judge(evidence.signals(scores))
        shares = np.exp(BASE_SCALE * np.exp(log_scale) * (scores - scores.max()).astype(np.float64))
        return np.asarray(shares / shares.sum() / (1 + np.exp(-in_scope)))

    def _judge(self, signals: Floats) -> tuple[float, float]:
        hidden = np.tanh(self._hidden[0] @ signals + self._hidden[1])
        in_scope, log_scale = (self._output[0] @ hidden + self._output[1]).clip(-30, 30)
        return in_scope, log_scale
