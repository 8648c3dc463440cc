"""Export a model and put a query to it. As a program, this is the check of an upload."""

from pathlib import Path

import numpy as np

from intently.process import children
from intently_models.engine import (
    Contents,
    Engine,
    MemoryEncodings,
    Model,
    Options,
    ProjectIndex,
    ProjectState,
    StoredClass,
)
from intently_models.errors import ModelError
from intently_models.onnx.folder import export_folder
from intently_models.retrieval.vectors import search_without_faiss
from intently_models.runtime import Runtime
from intently_models.runtime.prepared import write_receipt

_NOT_FINITE = "The model answers a trial query with NaN or infinite values. Train it again."


def export_and_try(folder: Path, into: Path, encoder_dir: Path | None) -> None:
    into.mkdir()
    export_folder(folder, into, encoder_dir)
    write_receipt(into, "trial")
    runtime = Runtime(into)
    longest = "where is my parcel " * runtime.manifest.encoder.max_tokens
    if not np.isfinite(MemoryEncodings(runtime).vectors(["hello", longest])).all():
        raise ModelError(_NOT_FINITE)
    classes = [
        StoredClass(1, "card", examples={1: "my card is lost"}),
        StoredClass(2, "parcel", examples={2: longest}),
    ]
    index = ProjectIndex.build(
        Model("trial", runtime), MemoryEncodings(runtime), ProjectState(), Contents(classes)
    )
    [outcome] = Engine().classify(index, Options(explain=True), ["I need help with my card"])
    ranking = outcome.answer.ranking
    if not all(one.stages and np.isfinite([one.confidence, one.stages.matcher]).all() for one in ranking):
        raise ModelError(_NOT_FINITE)


def _check_upload(folder: str, into: str, encoder_dir: str | None = None) -> None:
    try:
        export_and_try(Path(folder), Path(into), Path(encoder_dir) if encoder_dir else None)
    except ModelError as error:
        raise ModelError(str(error).replace(folder, "the archive")) from error
    except Exception as error:  # files that disagree can fail anywhere in four libraries
        cause = str(error).strip().partition("\n")[0][:300]
        raise ModelError(
            f"The model's files do not make a working model: {type(error).__name__}: {cause}"
        ) from error


if __name__ == "__main__":
    search_without_faiss()
    children.check(_check_upload)
