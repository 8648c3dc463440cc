"""Made-up bots, from templates that a language model wrote.

Public intent data mostly differs by topic, and a pretrained encoder already sees topics. A real bot's
classes also differ in what is asked about one topic: a late payment, a declined one, a fee on one. So the
grammar crosses each request with each thing that it suits, and draws classes that share one or the other.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from random import Random

from intently_models.training.domains import Intent, sample

FILES = ("phrases", "requests", "businesses", "topics")
THINGS_PER_DRAW = 3
CLASSES_PER_BOT = 12
CHATTY_SHARE = 0.15

_PHRASE = re.compile(r"<(\w+)>")
_CHOICE = re.compile(r"\(([^()]*)\)")


class Grammar:
    def __init__(self) -> None:
        self.sources = [(files(__name__) / f"{name}.toml").read_text(encoding="utf-8") for name in FILES]
        self.phrases, self._requests, self._businesses, self._topics = map(tomllib.loads, self.sources)

    def requests(self, classes: int, examples: int, random: Random) -> list[Intent]:
        """Classes of one business: a few requests, each about those of a few things that it suits."""
        business = random.choice(list(self._businesses.values()))
        things = [(kind, thing) for kind, line in business.items() for thing in line.split(", ")]
        things = sample(things, THINGS_PER_DRAW, random)
        pairs = [
            (request, thing)
            for request in sample(list(self._requests.values()), len(self._requests), random)
            for kind, thing in things
            if kind in request["of"].split()
        ]
        return [
            self._intent(
                request["name"].replace("@", thing.partition("|")[0]),
                request["say"].replace("@", f"({thing})").splitlines(),
                examples,
                random,
            )
            for request, thing in pairs[:classes]
        ]

    def topics(self, classes: int, examples: int, random: Random) -> list[Intent]:
        """Classes of one assistant, each the same whichever dish, city or film it names."""
        intents = list(random.choice(list(self._topics.values())).items())
        return [
            self._intent(name, say.splitlines(), examples, random)
            for name, say in sample(intents, classes, random)
        ]

    def bots(self, count: int, random: Random, examples: int = 3) -> list[list[Intent]]:
        """Two in three are of requests, and the others of topics."""
        kinds = [self.requests, self.requests, self.topics]
        return [kinds[number % 3](CLASSES_PER_BOT, examples, random) for number in range(count)]

    def things(self) -> list[str]:
        """Every name of every business's things."""
        lines = (line for business in self._businesses.values() for line in business.values())
        return sorted({name for line in lines for name in re.split(r", |\|", line)})

    def _intent(self, name: str, templates: Sequence[str], count: int, random: Random) -> Intent:
        texts = (
            expand(_chatty(random.choice(templates), random), self.phrases, random) for _ in range(2 * count)
        )
        return Intent(expand(name, self.phrases, random), list(dict.fromkeys(texts))[:count])


def expand(template: str, phrases: Mapping[str, str], random: Random) -> str:
    """One of the texts that a template stands for."""
    text, changes = template, 1
    while changes:
        text, changes = _PHRASE.subn(lambda found: phrases[found[1]], text)
    changes = 1
    while changes:  # from the innermost outwards
        text, changes = _CHOICE.subn(lambda found: random.choice(found[1].split("|")), text)
    text = re.sub(r"\ba (?=[aeio])", "an ", " ".join(text.split()))
    return re.sub(r" (?=[,.?])|(?<=[.?])[.?]$", "", text)


def _chatty(template: str, random: Random) -> str:
    opener = "<opener> " * (random.random() < CHATTY_SHARE)
    closer = " <closer>" * (random.random() < CHATTY_SHARE / 2)
    return f"{opener}{template}{closer}(||.|?)"
