"""Where each text and class lies in a support set whose tokens are packed end to end."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

PADDING = -1
TOKENS_PER_PASS = 256  # more would not stay in the processor's cache


class SupportLayout(NamedTuple):
    """Index tables, filled out with `PADDING`."""

    text_tokens: NDArray[np.int64]  # [n_text, longest text]: rows of the packed tokens
    text_classes: NDArray[np.int64]  # [n_text]: each text's class
    class_texts: NDArray[np.int64]  # [n_way, largest n_shot]: rows of the texts
    class_tokens: NDArray[np.int64]  # [n_way, longest class]: rows of the packed tokens
    token_places: NDArray[np.int64]  # [n_token]: each token's place in the flattened `class_tokens`


def lay_out(text_lengths: Sequence[int], class_sizes: Sequence[int]) -> SupportLayout:
    """Texts come class by class: the first `class_sizes[0]` belong to the first class, and so on."""
    lengths, sizes = np.asarray(text_lengths, np.int64), np.asarray(class_sizes, np.int64)
    class_tokens = _runs(np.add.reduceat(lengths, sizes.cumsum() - sizes))
    return SupportLayout(
        text_tokens=_runs(lengths),
        text_classes=np.arange(len(sizes)).repeat(sizes),
        class_texts=_runs(sizes),
        class_tokens=class_tokens,
        token_places=np.flatnonzero(class_tokens != PADDING),
    )


class Packing(NamedTuple):
    """The encoder's input. Tokens lie end to end; only attention looks at them through a padded grid."""

    ids: NDArray[np.int64]  # [n_token]
    positions: NDArray[np.int64]  # [n_token]: each token's place in its text
    grid: NDArray[np.int64]  # [n_text, width]: rows of the packed tokens
    mask: NDArray[np.bool_]  # [n_text, width], true on real tokens
    places: NDArray[np.int64]  # [n_token]: each token's place in the flattened grid


def pack_ids(texts: Sequence[Sequence[int]], width: int) -> Packing:
    ids = np.array([token for text in texts for token in text], np.int64)
    mask = np.arange(width) < np.array([[len(text)] for text in texts])
    places = mask.ravel().nonzero()[0]
    return Packing(ids, places % width, mask.cumsum().reshape(-1, width) - 1, mask, places)


def pack_passes(texts: Sequence[Sequence[int]], grid_step: int) -> Iterator[tuple[list[int], Packing]]:
    """Each pass of an encoder, with the places of its texts.

    Texts share a pass only with those that would be padded to the same width alone. So a text's states are
    the same, bit for bit, in any batch.
    """
    by_width: dict[int, list[int]] = {}
    for place, ids in enumerate(texts):
        by_width.setdefault(len(ids) + -len(ids) % grid_step, []).append(place)
    for width, places in by_width.items():
        size = max(1, TOKENS_PER_PASS // width)
        for group in (places[start : start + size] for start in range(0, len(places), size)):
            yield group, pack_ids([texts[place] for place in group], width)


def _runs(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    steps = np.arange(lengths.max())
    return np.where(steps < lengths[:, None], (lengths.cumsum() - lengths)[:, None] + steps, PADDING)
