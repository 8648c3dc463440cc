"""The matchers by name. Each is one file behind the interface in `base`."""

from collections.abc import Callable

from intently_models.matchers.base import Matcher
from intently_models.matchers.induction import Induction
from intently_models.matchers.kgml import Kgml
from intently_models.matchers.matching import Matching
from intently_models.matchers.mgimn import Mgimn
from intently_models.matchers.mlman import Mlman
from intently_models.matchers.proto import Proto
from intently_models.matchers.proto_hatt import ProtoHatt
from intently_models.matchers.relation import Relation

__all__ = ["MATCHERS", "Matcher"]

MATCHERS: dict[str, Callable[..., Matcher]] = {
    "mgimn": Mgimn,
    "kgml": Kgml,
    "relation": Relation,
    "proto": Proto,
    "matching": Matching,
    "induction": Induction,
    "proto-hatt": ProtoHatt,
    "mlman": Mlman,
}
