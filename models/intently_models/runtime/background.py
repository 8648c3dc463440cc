"""The background: requests of every field, against which a query's likeness to a class is judged.

A cosine alone says little. A common request is close to much that it does not mean, and an oddly worded one
is far from everything. Speaker verification has the same trouble, and calls this a cohort.
"""

from importlib.resources import files

import numpy as np

from intently_models.arrays import Floats, unit_rows
from intently_models.packing import pack_passes
from intently_models.runtime.backend import Backend
from intently_models.text.tokenization import TextReader


def encode_background(reader: TextReader, backend: Backend, grid_step: int) -> Floats:
    """[n_text, dimension], of length 1."""
    texts = (files(__package__) / "background.txt").read_text(encoding="utf-8").splitlines()
    passes = pack_passes([reader.read(text).tokens.ids for text in texts], grid_step)
    return unit_rows(np.concatenate([backend.encode(packing).means for _, packing in passes]))
