"""Where each text and class lies in a support set whose tokens are packed end to end."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

PADDING = -1
TOKENS_PER_PASS = 256  # more would not stay in the processor's cache
MOST_PADDING = 24  # beyond a text's own width. More costs as much attention as a pass of its own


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

    Each pass reads all the weights, so texts of like length share one. Padding in steps of eight changes no
    sum's order, so a text's states are the same, bit for bit, in any batch. A step of 1 allows no padding.
    """
    widths = [len(ids) + -len(ids) % grid_step for ids in texts]
    waiting = sorted(range(len(texts)), key=widths.__getitem__)
    while waiting:
        group = [waiting.pop()]
        width = widths[group[0]]
        least = width - MOST_PADDING * (grid_step > 1)
        while waiting and widths[waiting[-1]] >= least and (len(group) + 1) * width <= TOKENS_PER_PASS:
            group.append(waiting.pop())
        yield group, pack_ids([texts[place] for place in group], width)


def _runs(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    steps = np.arange(lengths.max())
    return np.where(steps < lengths[:, None], (lengths.cumsum() - lengths)[:, None] + steps, PADDING)
