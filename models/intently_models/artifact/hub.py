"""The pretrained encoder's files: from the model hub or from a folder, checked against their hashes."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from intently_models.artifact.folder import BUNDLED_ENCODER, BUNDLED_MATCHER_ENCODER, file_hash
from intently_models.artifact.manifest import EncoderFile, EncoderSpec, MatcherEncoderSpec
from intently_models.errors import DISK_FULL, ModelError

ENCODER_FILES: tuple[EncoderFile, ...] = get_args(EncoderFile)


def pin_encoder(name_or_dir: str) -> tuple[EncoderSpec, Path]:
    """Fetch an encoder to train from, and record exactly which files it has."""
    files = Path(name_or_dir)
    if files.is_dir():
        name, revision = "bundled", None
    else:
        from huggingface_hub import snapshot_download

        try:
            files = Path(snapshot_download(name_or_dir, allow_patterns=list(ENCODER_FILES)))
        except Exception as error:  # the hub's client lets through its HTTP library's errors
            raise ModelError(
                f"The encoder {name_or_dir!r} is not a folder, and could not be downloaded "
                f"({_first_line(error)}). Check the name, or give a folder that holds its files."
            ) from error
        name, revision = name_or_dir, files.name
    hashes = {file: file_hash(files / file) for file in ENCODER_FILES if (files / file).is_file()}
    if not {"config.json", "model.safetensors"} <= hashes.keys():
        raise ModelError(f"The encoder {name_or_dir!r} needs a config.json and a model.safetensors.")
    return EncoderSpec(name=name, revision=revision, files=hashes), files


def locate_encoder(spec: EncoderSpec, model_folder: Path, encoder_dir: Path | None = None) -> Path:
    """`encoder_dir` has a folder for each encoder under the end of its name."""
    if spec.revision is None:
        files = model_folder / _bundle(spec)
    elif encoder_dir is None:
        files = _download(spec.name, spec.revision, spec.files)
    elif not (files := encoder_dir / _short(spec.name)).is_dir():
        advice = _offline_advice(spec.name, spec.revision, spec.files)
        raise ModelError(f"{encoder_dir} has no folder {files.name}, for the encoder {spec.name}. {advice}")
    for name, expected in spec.files.items():
        if not (files / name).is_file():
            raise ModelError(f"{files} lacks {name}, a file of the encoder {spec.name}.")
        if file_hash(files / name) != expected:
            raise ModelError(
                f"{files / name} is not the file that the model was trained from: its hash differs. "
                f"Replace it with that of {spec.name} at revision {spec.revision}."
            )
    return files


def bundle_encoder(spec: EncoderSpec, files: Path, model_folder: Path) -> None:
    """Copy it into the model folder, unless the hub has it."""
    if spec.revision is None:
        (model_folder / _bundle(spec)).mkdir(exist_ok=True)
        for name in spec.files:
            shutil.copyfile(files / name, model_folder / _bundle(spec) / name)


def _download(name: str, revision: str, files: Iterable[str]) -> Path:
    from huggingface_hub import hf_hub_download  # slow to import, and a prepared model never needs it

    try:
        paths = [hf_hub_download(name, file, revision=revision) for file in files]
    except Exception as error:  # as above
        if getattr(error, "errno", None) in DISK_FULL:
            raise ModelError(
                f"The disk is full, so the encoder {name} could not be saved. Make room, or set HF_HOME to a "
                "folder on another disk."
            ) from error
        raise ModelError(
            f"The encoder {name} could not be downloaded from the model hub ({_first_line(error)}). "
            + _offline_advice(name, revision, files)
        ) from error
    return Path(paths[0]).parent


def _offline_advice(name: str, revision: str, files: Iterable[str]) -> str:
    return (
        f"On a machine with a network, run `hf download {name} {' '.join(files)} --revision {revision} "
        f"--local-dir DIR/{_short(name)}`, copy DIR here, and set INTENTLY_ENCODER_DIR to it."
    )


def _bundle(spec: EncoderSpec) -> str:
    return BUNDLED_MATCHER_ENCODER if isinstance(spec, MatcherEncoderSpec) else BUNDLED_ENCODER


def _short(name: str) -> str:
    return name.split("/")[-1]


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
