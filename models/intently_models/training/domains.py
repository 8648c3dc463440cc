"""Labelled text to train on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random
from typing import TypeVar

from intently_models.text.names import descriptors

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Intent:
    name: str
    examples: Sequence[str]
    description: str | None = None
    negations: Sequence[str] = field(default=(), repr=False)  # texts that decline it, which are never support

    @cached_property
    def descriptors(self) -> list[str]:
        return descriptors(self.name, self.description)

    @property
    def texts(self) -> list[str]:
        return [*self.examples, *self.descriptors]


@dataclass(frozen=True, eq=False)
class Domain:
    """One label space, such as one bot. Classes of two domains may mean the same, so they never compete."""

    name: str
    intents: Sequence[Intent]
    out_of_scope: Sequence[str] = ()
    weight: float = 1.0
    unlabelled: Sequence[str] = field(default=(), repr=False)  # queries, of its classes or of none


def pick_domain(domains: Sequence[Domain], random: Random) -> Domain:
    """A large domain comes up more often, but does not drown the small ones."""
    return random.choices(domains, [domain.weight * len(domain.intents) ** 0.35 for domain in domains])[0]


def with_queries(domains: Sequence[Domain]) -> list[Domain]:
    """An episode needs two classes, and of each an example and a query."""
    kept = [
        replace(domain, intents=[one for one in domain.intents if len(one.examples) > 1])
        for domain in domains
    ]
    return [domain for domain in kept if len(domain.intents) > 1]


def cap_examples(domain: Domain, most: int, random: Random) -> Domain:
    intents = [replace(one, examples=sample(one.examples, most, random)) for one in domain.intents]
    return replace(domain, intents=intents, out_of_scope=sample(domain.out_of_scope, most, random))


def hold_out_classes(
    domains: Sequence[Domain], share: float, random: Random
) -> tuple[list[Domain], list[Domain]]:
    """The domains to train on, and the same domains with only the classes that training must not see."""
    kept, held = [], []
    for domain in domains:
        intents = sample(domain.intents, len(domain.intents), random)
        count = max(2, round(share * len(intents))) if len(intents) >= 4 else 0
        kept.append(replace(domain, intents=intents[count:]))
        if count:
            held.append(replace(domain, intents=intents[:count]))
    return kept, held


def sample(items: Sequence[T], most: int, random: Random) -> list[T]:
    return random.sample(items, max(0, min(most, len(items))))
