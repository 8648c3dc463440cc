import pytest

from intently_models.artifact.hub import pin_encoder
from tests.support.tiny import tiny_encoder


@pytest.fixture(scope="session")
def pinned_encoder(tmp_path_factory):
    spec, files = pin_encoder(str(tiny_encoder(tmp_path_factory.mktemp("encoder"))))
    return spec.model_copy(update={"precision": "fp32"}), files
