"""One vector for each review: a frozen encoder's, or a bag of words."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import normalize

from benchmarks.papers.episodic import pretrained
from intently_models.runtime import Runtime
from intently_models.training.simulation import ExportedModel

TOKENS = 256
TEXTS_PER_FILE = 2000
VOCABULARY = 4096


@cache
def runtime(encoder: str) -> Runtime:
    return ExportedModel.of(pretrained(encoder, TOKENS, 1, "cpu")).runtime


def mean_vectors(encoder: str, texts: Sequence[str], cache_dir: Path) -> Tensor:
    """In int8, as they are served. This is most of the command's time, so it is kept on disk as it goes."""
    cache_dir.mkdir(parents=True, exist_ok=True)
    parts = []
    for start in range(0, len(texts), TEXTS_PER_FILE):
        part = texts[start : start + TEXTS_PER_FILE]
        key = hashlib.sha256(repr((encoder, TOKENS, part)).encode()).hexdigest()[:32]
        if not (path := cache_dir / f"arsc-{key}.safetensors").is_file():
            vectors = np.array([window.mean for window in runtime(encoder).encode_windows(part)])
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            save_file({"mean": torch.from_numpy(vectors)}, path)
        parts.append(load_file(path)["mean"])
    return torch.cat(parts)


def tf_idf(texts: Sequence[str], training_texts: Sequence[str]) -> Tensor:
    """Of the training texts' commonest words, each counted once in a text. ARSC comes tokenised."""
    counts = Counter(chain.from_iterable(dict.fromkeys(text.split()).keys() for text in training_texts))
    words, frequencies = zip(*counts.most_common(VOCABULARY), strict=True)
    columns = {word: column for column, word in enumerate(words)}
    present = np.zeros((len(texts), len(words)), np.float32)
    for row, text in zip(present, texts, strict=True):
        row[[columns[word] for word in text.split() if word in columns]] = 1
    vectors = torch.from_numpy(present).mul_(1 + (len(training_texts) / torch.tensor(frequencies)).log())
    return normalize(vectors, dim=-1, out=vectors)
