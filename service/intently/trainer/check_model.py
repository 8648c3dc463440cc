"""Export a model and put a query to it. As a program, this is the check of an upload."""

from pathlib import Path

import numpy as np

from intently.trainer import children
from intently_models.errors import ModelError
from intently_models.runtime import Candidate, Runtime
from intently_models.runtime.prepared import write_receipt


def export_and_try(folder: Path, into: Path, encoder_dir: Path | None) -> None:
    from intently_models.export import export
    from intently_models.network import Network

    into.mkdir()
    export(Network.load(folder, encoder_dir), into)
    write_receipt(into, "trial")
    runtime = Runtime(into)
    longest = "where is my parcel " * runtime.manifest.encoder.max_tokens
    query, *texts = runtime.encode(["I need help with my card", "my card is lost", "hello", longest])
    scores = runtime.score(query, [Candidate(texts[:1], texts[1:2]), Candidate(texts[1:])])
    if not all(np.isfinite(values).all() for values in (query.vector, scores.matcher, scores.confidence)):
        raise ModelError("The model answers a trial query with NaN or infinite values. Train it again.")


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
    children.check(_check_upload)
