"""Keeping a test set's texts out of training."""

import re
from collections.abc import Iterable
from dataclasses import replace

from intently_models.text.names import descriptors
from intently_models.training.domains import Domain, Intent


class Exclusion:
    """Holds a text whatever its case and punctuation."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.keys = frozenset(map(_key, texts))

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and _key(text) in self.keys

    def remove_from(self, domain: Domain) -> Domain:
        intents = [
            Intent(
                "" if any(text in self for text in descriptors(one.name, None)) else one.name,
                [text for text in one.examples if text not in self],
                None if one.description in self else one.description,
                [text for text in one.negations if text not in self],
            )
            for one in domain.intents
        ]
        out_of_scope = [text for text in domain.out_of_scope if text not in self]
        return replace(domain, intents=intents, out_of_scope=out_of_scope)


def _key(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub("['\u2019]", "", text.casefold()))) or text
