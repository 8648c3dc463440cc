"""Made-up bots whose classes differ in what pooling loses: a subject, a code, a direction, a "not"."""

import string
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from random import Random

from intently_models.training.domains import Domain, Intent, pick_domain, sample
from intently_models.training.messages.frames import Frames

CLASSES = 12
EXAMPLES = 8
NEGATIONS = 3  # of each class
MADE_UP_WEIGHT = 1.5
SUBJECT_NAMED = 0.8  # the share of a subject's texts that name it


class Contrasts:
    def __init__(self, frames: Frames, domains: Sequence[Domain], vocabulary: Sequence[str]) -> None:
        self._frames = frames
        self._domains = domains
        self._words = sorted(
            word for word in vocabulary if word.isascii() and word.isalpha() and len(word) > 3
        )

    def for_training(self, count: int, random: Random) -> list[Domain]:
        """The real domains and so many made-up ones, which together come up about as often."""
        bots = [self.with_negations(domain, random) for domain in self._domains]
        kinds = [self._requests] * 4 + [self._topics] + [self.subjects] * 4 + [self.codes] * 2
        weight = MADE_UP_WEIGHT * sum(domain.weight for domain in self._domains) / max(1, count)
        for number, kind in zip(
            range(count), cycle([*kinds, self._directions, self._opposites, *[self.problems] * 2])
        ):
            bot = Domain(f"made up {number}", kind(random), weight=weight)
            bots.append(self.with_negations(bot, random) if kind in (self._requests, self._topics) else bot)
        return bots

    def with_negations(self, domain: Domain, random: Random) -> Domain:
        """Each class gets texts that decline it, and an example that only sounds as if it did."""
        frames, intents = self._frames, []
        for intent in domain.intents:
            texts = sample(intent.examples, 2 * NEGATIONS, random)
            made_up = [text for one in texts if (text := frames.negation_in_context(one, random))]
            negations = intent.negations or made_up[:NEGATIONS]
            complaint = frames.complaint(random.choice(texts), random) if random.random() < 0.6 else None
            examples = [*intent.examples, *filter(None, [complaint])]
            intents.append(replace(intent, examples=examples, negations=negations))
        return replace(domain, intents=intents)

    def _requests(self, random: Random, classes: int = CLASSES) -> list[Intent]:
        return self._frames.grammar.requests(classes, EXAMPLES, random)

    def _topics(self, random: Random) -> list[Intent]:
        return self._frames.grammar.topics(CLASSES, EXAMPLES, random)

    def _opposites(self, random: Random) -> list[Intent]:
        pairs = {
            sides[0].name: sides for sides in (self._frames.opposites(EXAMPLES, random) for _ in range(4))
        }
        return [side for sides in pairs.values() for side in sides]

    def problems(self, random: Random) -> list[Intent]:
        """Neighbours in the file, which are of one trade."""
        start = random.randrange(len(self._frames.problems) - CLASSES + 1)
        return [
            Intent("", reports, negations=denials)
            for reports, denials in self._frames.problems[start : start + CLASSES]
        ]

    def subjects(self, random: Random) -> list[Intent]:
        """Tickets that are routed by what they are about, whatever they ask."""
        subjects = [[self._name(random) for _ in range(random.choice([1, 1, 2, 3]))] for _ in range(CLASSES)]

        def ticket(names: list[str]) -> str:
            mentioned = [random.choice(names)] * (random.random() < SUBJECT_NAMED)
            mentioned += [random.choice(random.choice(subjects))] * (random.random() < 0.1)
            words = self._any_request(random).split()[:12]
            for word in [*mentioned, *(self._name(random) for _ in range(random.randrange(3)))]:
                words.insert(random.randint(0, len(words)), self._frames.fill("mention", random, thing=word))
            return " ".join(words)

        return [Intent(names[0], [ticket(names) for _ in range(EXAMPLES)]) for names in subjects]

    def codes(self, random: Random) -> list[Intent]:
        noun = self._frames.fill("coded_noun", random)
        first = random.choice(["", "", "", random.choice(string.ascii_lowercase)]) + str(
            random.choice([*range(1, 100), ""])
        )
        codes = sorted({first + str(random.randrange(random.choice([10, 10, 100]))) for _ in range(5)})

        def about(code: str) -> str:
            named = random.choice([f"{noun} {code}", f"{noun} {code}", code, f"{code} {noun}"])
            return self._frames.fill("about_code", random, thing=named)

        coded = [Intent(f"{noun} {code}", [about(code) for _ in range(EXAMPLES)]) for code in codes]
        return coded + self._requests(random, 4)

    def _directions(self, random: Random) -> list[Intent]:
        intents = self._requests(random, 3)
        for _ in range(3):
            ends = sample(
                self._frames.nouns if random.random() < 0.6 else self._words or ["x", "y"], 2, random
            )
            verb = self._frames.fill("moving", random)
            for a, b in (ends, ends[::-1]):
                texts = [
                    self._frames.fill("direction", random, do=verb, source=a, target=b)
                    for _ in range(EXAMPLES)
                ]
                intents.append(Intent(f"{a} to {b}", texts))
        return intents

    def _name(self, random: Random) -> str:
        if random.random() < 0.25 or not self._words:  # a product's, which falls into pieces
            return "".join(random.choices(string.ascii_lowercase, k=random.randint(3, 6)))
        return random.choice(self._words if random.random() < 0.8 else self._frames.nouns)

    def _any_request(self, random: Random) -> str:
        intents = (
            pick_domain(self._domains, random).intents if random.random() < 0.4 else self._requests(random, 1)
        )
        return random.choice(random.choice(intents).examples)
