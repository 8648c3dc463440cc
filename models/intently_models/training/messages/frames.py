"""The templates that are put around requests, and the refusals that they make of them."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from random import Random
from typing import NamedTuple

from intently_models.training.grammar import Grammar, expand
from intently_models.training.messages import rewriting

FILES = ("padding", "asides", "requests", "problems", "languages")
ASIDE_SHARE = 0.35  # of the padding
BRIEF_SHARE = 0.15  # of the declined actions, which name nothing but their verb
_SLOT = re.compile(r"\$([a-z]+)")
_ENDING = re.compile(r"\b(cancel|close|delete|end|stop|remove|terminate|unsubscribe|return|rid)\b")


class Problem(NamedTuple):
    reports: list[str]
    denials: list[str]


class Frames:
    def __init__(self, texts: Iterable[str]) -> None:
        """`texts` are requests, from which the verbs of commands are learnt."""
        self.sources = [(files(__package__) / f"{name}.toml").read_text(encoding="utf-8") for name in FILES]
        padding, asides, requests, problems, self.languages = map(tomllib.loads, self.sources)
        self.grammar = Grammar()
        self._phrases = self.grammar.phrases | padding["phrases"] | requests["phrases"]
        self._padding = [line for kind in padding["kinds"].values() for line in kind.splitlines()]
        self._asides = asides["asides"].splitlines()
        self.problems = [
            Problem(*(side.split(" / ") for side in line.split(" => ")))
            for line in problems.pop("problems").splitlines()
        ]
        self._kinds = {name: kind.splitlines() for name, kind in (requests["kinds"] | problems).items()}
        self._qualities = requests["words"]["qualities"].split()
        self._verbs = rewriting.common_verbs(texts)
        self.nouns = self.grammar.things()
        longest_first = sorted(self.nouns, key=len, reverse=True)
        self.noun_phrase = re.compile(rf"\b(?:my|the|an?|this) ({'|'.join(map(re.escape, longest_first))})\b")

    def fill(self, kind: str, random: Random, **slots: str) -> str:
        """Slots that are not given stay in the text."""
        return self.expand(random.choice(self._kinds[kind]), random, **slots)

    def expand(self, template: str, random: Random, **slots: str) -> str:
        return _SLOT.sub(lambda found: slots.get(found[1], found[0]), expand(template, self._phrases, random))

    def padding(self, random: Random) -> str:
        templates = self._asides if random.random() < ASIDE_SHARE else self._padding
        return self.expand(random.choice(templates), random)

    def command(self, random: Random) -> str:
        """Such as "cancel my plan". Declining an ending is a double negative, which takes many examples."""
        return self.fill("command", random, noun=random.choice(self.nouns))

    def excess(self, random: Random) -> str:
        return self.fill(
            "excess", random, noun=random.choice(self.nouns), quality=random.choice(self._qualities)
        )

    def refusal(self, text: str, random: Random) -> str | None:
        """A text that no longer asks for what this one does."""
        clause = rewriting.first_clause(text)
        slots = self._slots(clause, random)
        if "do" in slots and random.random() < BRIEF_SHARE:
            brief = rewriting.briefly(slots["do"], random)
            return self.fill("declined_action", random, do=brief, doing=rewriting.gerund(brief))
        if rewriting.is_statement(clause):
            if "noun" in slots and random.random() < 0.35:
                return self.fill("settled_thing", random, **slots)
            return rewriting.reverse(clause, random)
        weights = {
            "declined_action": 5 * ("do" in slots),
            "settled_action": 0.6 * ("do" in slots),
            "declined_thing": 3 * ("thing" in slots),
            "declined_question": 3 * ("question" in slots),
        }
        return self._fill_one_of(weights, slots, random)

    def refusal_in_context(self, text: str, random: Random) -> str | None:
        """As `refusal`, but a report before the request may stay, and "keep it" may answer "end it"."""
        clause = rewriting.first_clause(text)
        if (noun := self.noun_phrase.search(clause)) and _ENDING.search(clause) and random.random() < 0.5:
            return self.fill("kept_thing", random, noun=noun[1])
        rest = text.lower().partition(clause)[2].lstrip(" .,?!-") if clause else ""
        if rewriting.is_statement(clause) and (refusal := rest and self.refusal(rest, random)):
            report = (random.random() < 0.5 and rewriting.reverse(clause, random)) or clause
            return report + random.choice([", ", ". ", " and ", " but ", ", so "]) + refusal
        return self.refusal(text, random)

    def complaint(self, text: str, random: Random) -> str | None:
        """A text that asks for the same, in words that a refusal might use."""
        slots = self._slots(rewriting.first_clause(text), random)
        weights = {"still_asked_action": 2.0 * ("do" in slots), "still_asked_question": "question" in slots}
        return self._fill_one_of(weights, slots, random)

    def fragment(self, text: str, random: Random) -> str | None:
        """A refusal with no verb of its own: "not a refund"."""
        slots = self._slots(rewriting.first_clause(text), random)
        if "noun" in slots:
            slots.setdefault("thing", f"{random.choice(['the', 'a', 'my'])} {slots['noun']}")
        filled = self.fill("declined_fragment", random, **slots)
        return None if "$" in filled else filled

    def _fill_one_of(self, weights: dict[str, float], slots: dict[str, str], random: Random) -> str | None:
        if not any(weights.values()):
            return None
        return self.fill(random.choices(list(weights), list(weights.values()))[0], random, **slots)

    def _slots(self, clause: str, random: Random) -> dict[str, str]:
        action, noun = rewriting.action(clause, self._verbs), self.noun_phrase.search(clause)
        slots = {
            "do": action,
            "doing": action and rewriting.gerund(action),
            "thing": rewriting.thing(clause),
            "question": rewriting.question(clause, random),
            "noun": noun and noun[1],
        }
        return {name: value for name, value in slots.items() if value}
