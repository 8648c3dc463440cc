import io
import json
import zipfile

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from intently_models.artifact import folder
from intently_models.artifact.folder import (
    MANIFEST,
    WEIGHTS,
    built_in_models,
    fingerprint,
    pack,
    read_manifest,
    unpack,
)
from intently_models.artifact.hub import locate_encoder
from intently_models.errors import ModelError
from intently_models.network import Network
from intently_models.onnx.export import export
from intently_models.runtime import Runtime, prepare


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def files_of(model, top=""):
    return {
        f"{top}{path.relative_to(model)}": path.read_bytes() for path in model.rglob("*") if path.is_file()
    }


def edit_manifest(model, **changes):
    (model / MANIFEST).write_text(json.dumps(json.loads((model / MANIFEST).read_text()) | changes))


def test_an_archive_gives_the_same_model_back(trained, tmp_path):
    as_people_zip = zipped(files_of(trained, "my model/") | {"__MACOSX/._x": "", "my model/.DS_Store": ""})
    for number, archive in enumerate([pack(trained), as_people_zip]):
        unpack(archive, tmp_path / str(number))
        assert fingerprint(tmp_path / str(number)) == fingerprint(trained)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"../outside": "x"}, "no part of a model"),
        ({"pytorch_model.bin": "x"}, "no part of a model"),
        ({"encoder/modeling.py": "x"}, "no part of a model"),
        ({MANIFEST: "{"}, "cannot be read"),
        ({MANIFEST: '{"format_version": 99}'}, "newer release"),
        ({MANIFEST: '{"name": "x"}'}, "wrong at 'encoder'"),
        ({WEIGHTS: "cut short"}, "not a readable safetensors"),
    ],
)
def test_a_bad_archive_is_refused(trained, tmp_path, changes, message):
    with pytest.raises(ModelError, match=message):
        unpack(zipped(files_of(trained) | changes), tmp_path / "model")
    assert not (tmp_path / "outside").exists()


def test_an_archive_past_the_limit_is_not_unpacked(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ModelError, match="limit is 1,000"):
        unpack(pack(trained), tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [WEIGHTS, "encoder/model.safetensors"])
def test_weights_must_be_finite(copy, tmp_path, name):
    tensors = load_file(copy / name)
    key = next(key for key, tensor in tensors.items() if tensor.dtype == np.float32)
    save_file(tensors | {key: tensors[key] * np.nan}, copy / name)
    with pytest.raises(ModelError, match="NaN"):
        unpack(pack(copy), tmp_path / "model")


@pytest.mark.parametrize("part", ["encoder", "matcher"])
def test_weights_must_have_the_networks_shapes(copy, part):
    tensors = load_file(copy / WEIGHTS)
    key = next(key for key in sorted(tensors) if key.startswith(part) and "bias" in key)
    save_file(tensors | {key: np.zeros(3, np.float32)}, copy / WEIGHTS)
    with pytest.raises(ModelError, match=f"not fit its {part}"):
        Network.load(copy)


def test_an_encoder_from_a_folder_is_checked_against_its_hashes(copy, tmp_path):
    spec = read_manifest(copy).encoder.model_copy(update={"name": "someone/encoder", "revision": "0" * 40})
    with pytest.raises(ModelError, match="has no folder encoder"):
        locate_encoder(spec, tmp_path, copy / "encoder")
    assert locate_encoder(spec, tmp_path, copy) == copy / "encoder"
    (copy / "encoder" / "config.json").write_text("{}")
    with pytest.raises(ModelError, match="hash differs"):
        locate_encoder(spec, tmp_path, copy)


def test_a_failed_download_says_how_to_use_a_folder(copy, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    encoder = read_manifest(copy).encoder.model_dump() | {"name": "someone/encoder", "revision": "0" * 40}
    edit_manifest(copy, encoder=encoder)
    with pytest.raises(ModelError, match=r"could not be downloaded.*INTENTLY_ENCODER_DIR"):
        prepare(copy, tmp_path / "cache")


def test_a_damaged_cache_is_repaired(trained, runtime, tmp_path):
    def export_here(into):  # a child would take seconds to import PyTorch
        into.mkdir()
        export(Network.load(trained), into)
        return True

    prepared = prepare(trained, tmp_path, fetch=export_here)
    made_at = (prepared / "encoder.onnx").stat().st_mtime_ns
    assert (prepare(trained, tmp_path) / "encoder.onnx").stat().st_mtime_ns == made_at

    (prepared / "encoder.onnx").write_bytes((prepared / "encoder.onnx").read_bytes()[:1000])
    repaired = Runtime(prepare(trained, tmp_path))
    assert repaired.encode(["my parcel"])[0].states == runtime.encode(["my parcel"])[0].states


@pytest.mark.parametrize("model", built_in_models().values(), ids=built_in_models())
def test_a_built_in_model_is_small_and_has_a_card(model):
    assert sum(path.stat().st_size for path in model.iterdir()) < 30_000_000
    assert read_manifest(model).encoder.name in (model / "README.md").read_text()
