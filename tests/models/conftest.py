import shutil

import pytest

from intently_models.network import Network
from intently_models.onnx.export import export
from intently_models.runtime import Runtime
from intently_models.runtime.prepared import write_receipt
from intently_models.training.loop import Run
from intently_models.training.recipe import train
from tests.support.tiny import tiny_domain, tiny_encoder, tiny_recipe


@pytest.fixture(scope="package")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="package")
def trained(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("model")
    train([tiny_domain()], folder, tiny_recipe(encoder), Run())
    return folder


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "copy")


@pytest.fixture(scope="package")
def runtime(trained, tmp_path_factory):
    prepared = tmp_path_factory.mktemp("prepared")
    export(Network.load(trained), prepared)
    write_receipt(prepared, "tiny")
    return Runtime(prepared)
