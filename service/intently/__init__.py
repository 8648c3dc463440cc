"""Few-shot intent classification, as a service or in your own process."""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from intently.errors import IntentlyError

if TYPE_CHECKING:
    from intently.library import Answer, Classifier

__all__ = ["Answer", "Classifier", "IntentlyError", "__version__"]
__version__ = version("intently")


def __getattr__(name: str) -> Any:
    """The engine takes most of a second to import, and many commands never need it."""
    if name in __all__:
        return getattr(import_module("intently.library"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
