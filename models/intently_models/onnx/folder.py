"""Exporting a model folder. Run as a child process, so that a server keeps none of the memory."""

import json
import shutil
import sys
from pathlib import Path

from intently_models.artifact.folder import read_manifest
from intently_models.artifact.graphs import Graphs, shipped_graphs
from intently_models.artifact.hub import locate_encoder
from intently_models.artifact.manifest import HEADS, EncoderSpec, WeightPart
from intently_models.artifact.tensors import Arrays, read_part, read_pretrained, updated
from intently_models.errors import DISK_FULL, ModelError
from intently_models.knowledge import load_knowledge, save_knowledge
from intently_models.onnx.assembly import assemble
from intently_models.runtime.prepared import MATCHER_TOKENIZER, TOKENIZER, WIDTHS


def export_folder(folder: Path, into: Path, encoder_dir: Path | None = None) -> None:
    if graphs := shipped_graphs(folder):
        _export_with(graphs, folder, into, encoder_dir)
    else:
        from intently_models.network import Network
        from intently_models.onnx.export import export

        export(Network.load(folder, encoder_dir), into)


def _export_with(graphs: Graphs, folder: Path, into: Path, encoder_dir: Path | None) -> None:
    manifest = read_manifest(folder)
    parts: dict[WeightPart, Arrays] = {part: read_part(folder, part) for part in HEADS}
    encoders: list[tuple[WeightPart, EncoderSpec | None, str]] = [
        ("encoder", manifest.encoder, TOKENIZER),
        ("matcher_encoder", manifest.matcher_encoder, MATCHER_TOKENIZER),
    ]
    for part, spec, tokenizer in encoders:
        if spec:
            files = locate_encoder(spec, folder, encoder_dir)
            parts[part] = updated(read_pretrained(files, spec.layers), read_part(folder, part))
            shutil.copyfile(files / "tokenizer.json", into / tokenizer)
    weights = {f"{part}.{name}": tensor for part, own in parts.items() for name, tensor in own.items()}
    assemble(graphs, weights, manifest, into)
    save_knowledge(load_knowledge(folder, json.loads(graphs[WIDTHS])["knowledge"]), into)


def main(folder: str, into: str, encoder_dir: str | None = None) -> None:
    try:
        export_folder(Path(folder), Path(into), Path(encoder_dir) if encoder_dir else None)
    except ModelError as error:
        print(error)
        sys.exit(1)
    except Exception as error:  # the tokenizer's writer raises no narrower kind
        if not (shutil.disk_usage(into).free < 2**20 or getattr(error, "errno", None) in DISK_FULL):
            raise
        print(f"The disk of {into} is full. Make room there, or set INTENTLY_CACHE_DIR.")
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
