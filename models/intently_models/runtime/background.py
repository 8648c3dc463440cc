"""The background: requests of every field, against which a query's likeness to a class is judged.

A cosine alone says little. A common request is close to much that it does not mean, and an oddly worded one
is far from everything. Speaker verification has the same trouble, and calls this a cohort.
"""

from importlib.resources import files

import numpy as np

from intently_models.arrays import Floats, unit_rows
from intently_models.packing import pack_passes
from intently_models.runtime.backend import Backend
from intently_models.scoring.texts import TextFeatures
from intently_models.text.tokenization import TextReader

NEIGHBOURS = 3
LEAST_DISTANCE = 0.05


def encode_background(reader: TextReader, backend: Backend, grid_step: int) -> Floats:
    """[n_text, dimension], of length 1."""
    texts = (files(__package__) / "background.txt").read_text(encoding="utf-8").splitlines()
    passes = pack_passes([reader.read(text).tokens.ids for text in texts], grid_step)
    return unit_rows(np.concatenate([backend.encode(packing).means for _, packing in passes]))


def distance_ratios(queries: TextFeatures, centres: Floats, background: Floats) -> Floats:
    """[n_query, n_class]: the log of the distance to a class's centre over that to the nearest background.

    A ratio means the same under an encoder whose cosines are all high.
    """
    nearest = np.partition(queries.vectors @ background.T, -NEIGHBOURS)[:, -NEIGHBOURS:]
    cosines = np.concatenate([nearest.mean(1, keepdims=True), queries.vectors @ centres.T], 1)
    distances = np.log(1 + LEAST_DISTANCE - queries.known_share[:, None] * cosines)
    return np.asarray(distances[:, 1:] - distances[:, :1])
