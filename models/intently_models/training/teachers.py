"""What several encoders make of the texts that a student learns from. Each text is encoded once."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import Field
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import normalize

from intently_models.artifact.folder import find_model
from intently_models.artifact.manifest import Section
from intently_models.errors import ModelError
from intently_models.network import Network
from intently_models.network.transformer import TEXTS_PER_PASS, encode
from intently_models.text.tokenization import TextReader
from intently_models.training.loop import Run


class Teacher(Section):
    model: str
    """A built-in model or a folder."""
    part: Literal["encoder", "matcher_encoder"] = "encoder"
    share: float = Field(1.0, gt=0)


def ensemble_vectors(teachers: Sequence[Teacher], texts: Sequence[str], run: Run) -> Tensor:
    """Rows of length 1, whose products are the teachers' cosines, each weighted by its share."""
    parts = []
    for number, teacher in enumerate(teachers, 1):
        network = Network.load(find_model(teacher.model))
        source = network if teacher.part == "encoder" else network.matcher_encoder
        if source is None:
            raise ModelError(f"The teacher {teacher.model} has no matcher_encoder.")
        vectors = mean_vectors(source.encoder, source.reader, texts, f"teacher {number}", run)
        parts.append(teacher.share**0.5 * vectors)
    return normalize(torch.cat(parts, 1), dim=1)


def mean_vectors(encoder: Any, reader: TextReader, texts: Sequence[str], stage: str, run: Run) -> Tensor:
    """Kept with the checkpoints. The encoder is of no further use: it may be left in half precision."""
    kept: Path | None = run.checkpoints and run.checkpoints / f"{stage}.safetensors"
    if kept and kept.is_file():
        return load_file(kept, run.device)["vectors"].float()
    encoder.to(run.device, torch.bfloat16 if run.has_bfloat16() else torch.float32)
    means: list[Tensor] = []
    for start in range(0, len(texts), TEXTS_PER_PASS):
        run.progress(stage, start, len(texts))
        with torch.no_grad():
            states = encode(encoder, [reader.read(text) for text in texts[start : start + TEXTS_PER_PASS]])
        means += [text.mean(0) for text in states]
    vectors = normalize(torch.stack(means), dim=1).half()
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        save_file({"vectors": vectors.cpu()}, partial := kept.with_suffix(".partial"))
        partial.replace(kept)
    return vectors.float()
