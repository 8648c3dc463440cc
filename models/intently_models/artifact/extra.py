"""The extra `train`, which brings PyTorch and transformers. A plain install has neither."""

from importlib.util import find_spec

INSTALL_EXTRA = "pip install 'intently[train]'"


def has_pytorch() -> bool:
    return all(map(find_spec, ("torch", "transformers")))
