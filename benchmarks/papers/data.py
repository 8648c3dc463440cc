"""Labelled text from JSON Lines files."""

import gzip
import json
from collections import defaultdict
from pathlib import Path

from intently_models.training.domains import Intent

BERT_TINY = "google/bert_uncased_L-2_H-128_A-2"


def read_classes(*paths: Path, distinct: bool = True) -> list[Intent]:
    """In the order of their labels. A `distinct` text stands once, so it is never its own support."""
    classes: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for row in map(json.loads, content.splitlines()):
            classes[row["label"]].append(row["text"])
    return [
        Intent(label, list(dict.fromkeys(texts)) if distinct else texts)
        for label, texts in sorted(classes.items())
    ]
