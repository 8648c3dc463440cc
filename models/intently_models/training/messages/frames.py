"""The templates that are put around requests, and the negations that they make of them."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from random import Random
from typing import NamedTuple

from intently_models.training.domains import Intent
from intently_models.training.grammar import Grammar, expand
from intently_models.training.messages import rewriting

FILES = (
    *("padding", "requests", "mail", "conversations", "second_thoughts", "arguments"),
    *("asides", "problems", "opposites", "languages"),
)
ASIDE_SHARE = 0.4  # of the padding
BRIEF_SHARE = 0.15  # of the declined actions, which name nothing but their verb
_SLOT = re.compile(r"\$([a-z]+)")
_ENDING = re.compile(r"\b(cancel|close|delete|end|stop|remove|terminate|unsubscribe|return|rid)\b")
_CHAT = ("introduction", "apology", "small_talk", "small_talk", "anecdote", "anecdote", "praise")
_AMOUNT = "(by <number>|a bit|a little|a lot|<number> (percent|degrees|steps|notches)|"
_AMOUNT += "by (two|five|ten)|slightly||||)"


class Problem(NamedTuple):
    reports: list[str]
    denials: list[str]


class Frames:
    def __init__(self, texts: Iterable[str]) -> None:
        """`texts` are requests, from which the verbs of commands are learnt."""
        self.sources = [(files(__package__) / f"{name}.toml").read_text(encoding="utf-8") for name in FILES]
        read = dict(zip(FILES, map(tomllib.loads, self.sources), strict=True))
        self.grammar, self.languages = Grammar(), read["languages"]
        self.problems = [
            Problem(*(side.split(" / ") for side in line.split(" => ")))
            for line in read["problems"].pop("problems").splitlines()
        ]
        self.carriers: list[str] = list(read["arguments"]["carriers"])
        self._phrases, kinds = dict(self.grammar.phrases), read["problems"] | read["arguments"]["carriers"]
        for file in read.values():
            self._phrases |= file.get("phrases", {})
            kinds |= file.get("kinds", {})
        self._kinds = {name: kind.splitlines() for name, kind in kinds.items()}
        self._padding = [line for name in read["padding"]["kinds"] for line in self._kinds[name]]
        self.asides: list[str] = read["asides"]["asides"].splitlines()
        self._opposites = read["opposites"]["pairs"]
        self._qualities = read["requests"]["words"]["qualities"].split()
        self.short_forms = [
            pair.split(" = ") for line in self._kinds["short_forms"] for pair in line.split(" / ")
        ]
        self._verbs = rewriting.common_verbs(texts) | {
            wording.split()[0] for wording in self.opposite_names() if wording.split()[0][-2:] != "er"
        }
        self.nouns = self.grammar.things()
        longest_first = sorted(self.nouns, key=len, reverse=True)
        self.noun_phrase = re.compile(rf"\b(?:my|the|an?|this) ({'|'.join(map(re.escape, longest_first))})\b")

    def fill(self, kind: str, random: Random, **slots: str) -> str:
        """Slots that are not given stay in the text."""
        return self.expand(random.choice(self._kinds[kind]), random, **slots)

    def expand(self, template: str, random: Random, **slots: str) -> str:
        text = expand(template, self._phrases, random).replace("¶", "\n")
        return _SLOT.sub(lambda found: slots.get(found[1], found[0]), text)

    def padding(self, random: Random) -> str:
        templates = self.asides if random.random() < ASIDE_SHARE else self._padding
        return self.expand(random.choice(templates), random)

    def aside(self, random: Random) -> str:
        """A sentence of small talk, as it stands in the body of a mail."""
        if random.random() < 0.6:
            return self.expand(random.choice(self.asides), random)
        return self.fill(random.choice(_CHAT), random)

    def opposite_names(self) -> list[str]:
        return [pair[side].partition(" / ")[0] for pair in self._opposites for side in ("one", "other")]

    def opposites(self, examples: int, random: Random, alike: bool = False) -> list[Intent]:
        """Two classes. Unless they are to be `alike`, each text has its own thing and amount."""
        pair = random.choice(self._opposites)
        things = random.choice(pair["things"].split("|")) if alike else f"({pair['things']})"

        def side(line: str) -> Intent:
            name, *wordings = line.replace("$thing", things).replace("$much", _AMOUNT).split(" / ")
            lead = "(please|can you|could you||||||) "
            texts = [
                self.expand(lead * ("too " not in wording and wording[:2] != "i ") + wording, random)
                for wording in random.choices(wordings, k=examples)
            ]
            return Intent(name, list(dict.fromkeys(texts)))

        return [side(pair["one"]), side(pair["other"])]

    def action(self, text: str) -> str | None:
        """What a request asks to have done, as it would follow "to"."""
        return rewriting.action(rewriting.first_clause(text), self._verbs)

    def command(self, random: Random) -> str:
        """Such as "cancel my plan". Declining an ending is a double negative, which takes many examples."""
        return self.fill("command", random, noun=random.choice(self.nouns))

    def excess(self, random: Random) -> str:
        return self.fill(
            "excess", random, noun=random.choice(self.nouns), quality=random.choice(self._qualities)
        )

    def negation(self, text: str, random: Random) -> str | None:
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
        if random.random() < 0.2 and (denial := rewriting.denial(clause)):
            return denial
        weights = {
            "declined_action": 5 * ("do" in slots),
            "settled_action": 0.6 * ("do" in slots),
            "declined_thing": 3 * ("thing" in slots),
            "declined_question": 3 * ("question" in slots),
        }
        return self._fill_one_of(weights, slots, random)

    def negation_in_context(self, text: str, random: Random) -> str | None:
        """As `negation`, but a report before the request may stay, and "keep it" may answer "end it"."""
        clause = rewriting.first_clause(text)
        if (noun := self.noun_phrase.search(clause)) and _ENDING.search(clause) and random.random() < 0.5:
            return self.fill("kept_thing", random, noun=noun[1])
        rest = text.lower().partition(clause)[2].lstrip(" .,?!-") if clause else ""
        if rewriting.is_statement(clause) and (negation := rest and self.negation(rest, random)):
            report = (random.random() < 0.5 and rewriting.reverse(clause, random)) or clause
            return report + random.choice([", ", ". ", " and ", " but ", ", so "]) + negation
        return self.negation(text, random)

    def complaint(self, text: str, random: Random) -> str | None:
        """A text that asks for the same, in words that a negation might use."""
        slots = self._slots(rewriting.first_clause(text), random)
        weights = {"still_asked_action": 2.0 * ("do" in slots), "still_asked_question": "question" in slots}
        return self._fill_one_of(weights, slots, random)

    def fragment(self, text: str, random: Random) -> str | None:
        """A negation with no verb of its own: "not a refund"."""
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
