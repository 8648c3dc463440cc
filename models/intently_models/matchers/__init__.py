"""The matchers by name. Each is one file behind the interface in `base`."""

from collections.abc import Callable

from intently_models.matchers.base import Matcher
from intently_models.matchers.mgimn import Mgimn

__all__ = ["MATCHERS", "Matcher"]

MATCHERS: dict[str, Callable[..., Matcher]] = {"mgimn": Mgimn}
