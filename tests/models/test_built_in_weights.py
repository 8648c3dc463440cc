"""Built-in models that share weights, and that need a second encoder."""

import shutil

import pytest
import torch
from safetensors.torch import load_file

from intently_models.artifact.folder import WEIGHTS, find_model, read_manifest, write_manifest
from intently_models.artifact.hub import find_usable_model, locate_encoder
from intently_models.artifact.weights import read_weights, share_weights
from intently_models.errors import ModelError
from intently_models.network import Network


def parts_in(folder):
    return {name.partition(".")[0] for name in load_file(folder / WEIGHTS)}


def test_a_saved_model_holds_all_its_weights_until_it_shares_them(tmp_path):
    fast = find_model("fast")
    assert parts_in(fast) == {"matcher_encoder"}
    Network.load(fast).save(tmp_path, encoder_of=fast)
    assert parts_in(tmp_path) == {"encoder", "tagger", "matcher", "matcher_encoder"}
    assert not read_manifest(tmp_path).shared_weights

    share_weights(tmp_path, [find_model("builtin-fast-2")])  # whose matcher is another
    assert read_manifest(tmp_path).shared_weights == {"encoder": "builtin-fast-2"}
    assert parts_in(tmp_path) == {"tagger", "matcher", "matcher_encoder"}
    saved = read_weights(tmp_path)
    assert all(
        torch.equal(one, saved[part][name])
        for part, own in read_weights(fast).items()
        for name, one in own.items()
    )


@pytest.mark.parametrize("holder", ["builtin-fast-99", "fast", "../fast-3"])
def test_weights_come_only_from_a_built_in_model_s_id(holder, tmp_path):
    folder = shutil.copytree(find_model("fast"), tmp_path / "model")
    write_manifest(folder, read_manifest(folder).model_copy(update={"shared_weights": {"encoder": holder}}))
    with pytest.raises(ModelError, match="which is no built-in model"):
        read_weights(folder)


@pytest.mark.parametrize(
    ("name", "older", "lacking"),
    [
        ("fast", "builtin-fast-3", "e5-small-v2"),
        ("accurate", "builtin-accurate-3", "e5-small-v2"),
        ("multilingual", "builtin-multilingual-2", "distiluse-base-multilingual-cased-v2"),
    ],
)
def test_a_name_keeps_working_with_the_encoder_folder_of_an_earlier_release(
    name, older, lacking, tmp_path, caplog
):
    newest = find_model(name)
    assert find_usable_model(name, tmp_path) == find_model(older)
    assert f"has no folder {lacking}" in caplog.text
    assert find_usable_model(read_manifest(newest).name, tmp_path) == find_usable_model(name, None) == newest
    assert find_usable_model("tiny", tmp_path) == find_model("tiny")
    (tmp_path / lacking).mkdir()
    assert find_usable_model(name, tmp_path) == newest


@pytest.mark.parametrize("name", ["fast", "accurate"])
def test_the_second_encoder_is_found_in_its_subfolder(name, tmp_path):
    newest = find_model(name)
    spec = read_manifest(newest).matcher_encoder
    with pytest.raises(ModelError, match=r"has no folder e5-small-v2.*hf download intfloat/e5-small-v2"):
        locate_encoder(spec, newest, tmp_path)
    (tmp_path / "e5-small-v2").symlink_to(locate_encoder(spec, newest))
    assert find_usable_model(name, tmp_path) == newest
    assert locate_encoder(spec, newest, tmp_path) == tmp_path / "e5-small-v2"
