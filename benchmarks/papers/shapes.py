"""Few distinct tensor shapes, which halves the tables' time on a CPU.

PyTorch compiles a bfloat16 kernel for each new shape, and that takes longer than an episode does.
"""

import os
from collections.abc import Callable
from random import Random

from torch import Tensor
from torch.nn.functional import pad

from intently_models.matchers.base import Queries, Support
from intently_models.network import Network
from intently_models.packing import PADDING
from intently_models.training.episodes import Episode

TOKEN_STEP = 16
MOST_DRAWS = 100


def keep_kernels() -> None:
    """Call it before any tensor is multiplied."""
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "6000")


def round_episode(draw: Callable[[Random], Episode], network: Network, random: Random) -> Episode:
    """Packed tokens cannot be padded, so draw until their number is round. That says nothing of the texts."""
    for _ in range(MOST_DRAWS):
        episode = draw(random)
        spans = [network.reader.read(text).content for text in episode.support_texts]
        if sum(span.stop - span.start for span in spans) % TOKEN_STEP == 0:
            break
    return episode


def round_inputs(queries: Queries, support: Support) -> tuple[Queries, Support]:
    """More padding, which changes no score."""
    mask, class_tokens = _widen(queries.mask, 4, False), _widen(support.class_tokens, TOKEN_STEP, PADDING)
    tokens = pad(queries.tokens, (0, 0, 0, mask.shape[1] - queries.mask.shape[1]))
    return queries._replace(tokens=tokens.bfloat16(), mask=mask), support._replace(
        tokens=support.tokens.bfloat16(),
        text_tokens=_widen(support.text_tokens, 4, PADDING),
        class_tokens=class_tokens,
        token_places=(class_tokens != PADDING).flatten().nonzero()[:, 0],
    )


def _widen(table: Tensor, step: int, value: int) -> Tensor:
    return pad(table, (0, -table.shape[1] % step), value=value)
