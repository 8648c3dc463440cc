"""Projects of every shape for the head to learn from: of intents and of topics, large and small."""

import string
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from intently_models.training.domains import Domain, Intent, pick_domain, sample
from intently_models.training.messages.composer import Composer
from intently_models.training.messages.contrasts import Contrasts
from intently_models.training.messages.frames import Frames
from intently_models.training.messages.pieces import Pieces, text_of
from intently_models.training.messages.tagged import is_request
from intently_models.training.noise import EMOJI
from intently_models.training.simulation import ExportedModel

SIZES = (1, 2, 3, 4, 6, 6, 10, 10, 20, 20, 40, 80, 150)
SHOTS = (0, 1, 2, 3, 3, 4, 5, 5, 5, 5, 10, 10, 15)
OUTLIERS = 0.2


class MadeUpProject(NamedTuple):
    stored: Domain
    held: list[Intent]  # for each class, texts that it does not store
    asked: list[int]  # the classes that get queries
    requests: list[int]  # those of them whose texts ask for something, and so can stand in a message
    siblings: list[Intent]  # of its field, and not in it
    foreign: list[Intent]  # of other fields, the nearest first
    roles: dict[str, int]  # the places of some classes that a kind of question needs
    asides: Sequence[str] = ()  # small talk that stands in its examples
    is_long: bool = False  # its examples and queries are whole tickets
    # Queries of the classes in `held`, by their kind, each as a user's turns.
    written: Mapping[str, Sequence[Sequence[Pieces]]] = {}


class MadeUpProjects:
    def __init__(
        self, model: ExportedModel, frames: Frames, domains: Sequence[Domain], unseen: Sequence[Domain]
    ) -> None:
        """`unseen` holds the classes of `domains` that no earlier stage saw. They get half of the queries."""
        self._model, self._frames = model, frames
        intents = [intent for domain in domains for intent in domain.intents]
        model.centres(intents)  # encodes all the texts together
        tidy = {intent: self._tidied(intent, OUTLIERS) for intent in intents}
        domains, unseen = (
            [replace(domain, intents=[tidy[intent] for intent in domain.intents]) for domain in part]
            for part in (domains, unseen)
        )
        self._domains, self._unseen, self._intents = domains, unseen, list(tidy.values())
        self._courtesies = {
            one for domain in domains for one in domain.intents if not is_request(domain, one)
        }
        self._contrasts = Contrasts(frames, domains, list(model.runtime.reader.tokenizer.get_vocab()))

    def draw(self, random: Random) -> MadeUpProject:
        kinds = {
            self._of_intents: 50,
            self._generated: 18,
            self._of_topics: 22,
            self._of_subjects: 6,
            self._enciphered: 4,
        }
        return random.choices(list(kinds), list(kinds.values()))[0](random)

    def _of_intents(self, random: Random) -> MadeUpProject:
        source, size = (
            pick_domain(self._unseen if random.random() < 0.5 else self._domains, random),
            random.choice(SIZES),
        )
        home = next(domain.intents for domain in self._domains if domain.name == source.name)
        members = sample(source.intents, min(size, 12), random)
        asked = len(members)
        is_narrow = random.random() < 0.6
        others = [intent for intent in home if intent not in members]
        members += sample(others, (min(size, len(home) * 3 // 4) if is_narrow else size // 8) - asked, random)
        foreign = [
            intent for domain in self._domains if domain.name != source.name for intent in domain.intents
        ]
        members += (
            [] if is_narrow else sample(self._model.unlike(foreign, members), size - len(members), random)
        )
        siblings = self._model.unlike([intent for intent in others if intent not in members], members, 0.85)
        return self._stored(members, asked, siblings, self._model.unlike(foreign, members), random)

    def _tidied(self, intent: Intent, share: float) -> Intent:
        """Without so many of its outliers. In the training files, most of those have a wrong label."""
        vectors = self._model.encodings.vectors(intent.examples).astype(np.float32)
        order = np.argsort(vectors @ vectors.sum(0), kind="stable")[int(share * len(vectors)) :]
        return replace(intent, examples=[intent.examples[place] for place in order])

    def _generated(self, random: Random) -> MadeUpProject:
        """Tidy, as a bot is whose owner wrote each example."""
        grammar, size = self._frames.grammar, random.choice(SIZES[2:9])
        members = random.choice([grammar.requests, grammar.requests, grammar.topics])(size + 4, 16, random)
        members, siblings = members[: max(2, len(members) - 4)], members[max(2, len(members) - 4) :]
        if random.random() < 0.2:
            members, siblings = self._contrasts.problems(random), []
        elif random.random() < 0.5:
            pairs = {sides[0].name: sides for sides in (self._frames.opposites(16, random) for _ in range(2))}
            members += [side for sides in pairs.values() for side in sides]
        return self._stored(
            members, len(members), siblings, self._model.unlike(self._intents, members), random
        )

    def _of_topics(self, random: Random) -> MadeUpProject:
        """Each class is a queue that takes several intents, some of which another takes too."""
        domains = [pick_domain(self._domains, random) for _ in range(random.choice([1, 2, 3, 6]))]
        pool = [one for domain in dict.fromkeys(domains) for one in sample(domain.intents, 50, random)]
        pool = [intent for intent in pool if intent not in self._courtesies]
        if len(pool) < 6:
            return self._of_intents(random)
        seeds = sample(pool, min(random.choice([3, 3, 5, 7, 9, 15]), len(pool) // 2), random)
        queues, blur = [[seed] for seed in seeds], random.choice([0.03, 0.1, 0.25])
        seed_centres = self._model.centres(seeds)
        for intent, centre in zip(pool, self._model.centres(pool), strict=True):
            for _ in range(random.choice([1, 1, 1, 2]) * (intent not in seeds)):
                cosines = seed_centres @ centre
                queues[np.argmax(cosines + [random.gauss(0, blur) for _ in seeds])].append(intent)
        is_long, members = random.random() < 0.55, []
        length = random.choice([2, 2, 4, 7]), random.choice([0, 0, 2, 6])
        for queue in queues:
            texts = sample([text for intent in queue for text in intent.examples], 40, random)
            if is_long:
                texts = [self._ticket(queue, pool, *length, random) for _ in range(18)]
            members.append(Intent(queue[0].name, texts))
        siblings = [members.pop()] if len(members) > 3 and blur < 0.2 else []
        project = self._stored(
            members,
            len(members),
            siblings,
            self._model.unlike(self._intents, pool, 0.55),
            random,
            (1, 1, 2, 3, 5, 10, 10, 14, 30),
        )
        examples = " ".join(text.lower() for intent in project.stored.intents for text in intent.examples)
        return project._replace(
            is_long=is_long, asides=[one for one in self._frames.asides if one in examples]
        )

    def _ticket(
        self, queue: Sequence[Intent], pool: Sequence[Intent], length: int, asides: int, random: Random
    ) -> str:
        """Mostly about its queue, as real ones are."""
        sources = [random.choice(queue) for _ in range(2)] * 2 + [random.choice(pool)]
        mixed = Intent("", [random.choice(intent.examples) for intent in sources for _ in range(2)])
        composer = Composer(self._frames, lambda count, random: [mixed])
        body = composer.ticket(random, most_requests=length)
        # The tagger takes much of a real story for small talk.
        return text_of(composer.mail(body, random.randint(0, asides), random) if asides else body).strip()

    def _of_subjects(self, random: Random) -> MadeUpProject:
        members = random.choice([self._contrasts.subjects] * 2 + [self._contrasts.codes])(random)
        project = self._stored(members, len(members), [], [], random, (3, 5, 5, 6))
        return project._replace(
            requests=[], foreign=[Intent("", [self._frames.aside(random) for _ in range(9)])]
        )

    def _enciphered(self, random: Random) -> MadeUpProject:
        """As a language looks that the encoder does not know: only spelling tells its texts apart."""
        vowels, consonants = "aeiou", "".join(sorted(set(string.ascii_lowercase) - set("aeiou")))
        table = str.maketrans(
            vowels + consonants, "".join([*random.sample(vowels, 5), *random.sample(consonants, 21)])
        )

        def enciphered(intents: Iterable[Intent]) -> list[Intent]:
            return [
                Intent(one.name, [text.lower().translate(table) for text in one.examples]) for one in intents
            ]

        members = sample(pick_domain(self._domains, random).intents, random.choice([8, 12, 20]), random)
        foreign = enciphered(sample(self._model.unlike(self._intents, members), 20, random))
        return self._stored(enciphered(members), len(members), [], foreign, random, (3, 5, 5, 10))._replace(
            requests=[]
        )

    def _stored(
        self,
        members: list[Intent],
        asked: int,
        siblings: list[Intent],
        foreign: list[Intent],
        random: Random,
        choices: Sequence[int] = SHOTS,
    ) -> MadeUpProject:
        """The first so many members get queries. Some projects also get classes that many bots have."""
        members = [intent for intent in members if len(intent.examples) > 1]
        labels = list(range(min(asked, len(members))))
        requests = [label for label in labels if members[label] not in self._courtesies]
        roles, extras = (
            {},
            self._extras([members[label] for label in requests], random) if choices is SHOTS else {},
        )
        for role, intent in extras.items():
            if len(intent.examples) > 2:
                roles[role] = len(members)
                members.append(intent)
        if twin := extras.get("opposed"):
            roles["opposed to"] = next(label for label in requests if members[label].name == twin.description)
        shots, is_uneven, is_named = random.choice(choices), random.random() < 0.3, random.random() < 0.85
        stored, held = [], []
        for intent in members:
            texts = sample(intent.examples, len(intent.examples), random)
            count = min(random.choice([*choices, 2, 99]) if is_uneven else shots, max(1, 3 * len(texts) // 4))
            name = intent.name * (is_named and bool(intent.name) and intent.descriptors != [])
            count = count if name else max(1, count)
            stored.append(Intent(name, texts[:count]))
            held.append(Intent(intent.name, texts[count:]))
        unrelated = [random.choice(random.choice(foreign).examples) for _ in range(20 * bool(foreign))]
        domain = Domain("made up", stored, sample(unrelated, random.choice([0] * 8 + [3, 20]), random))
        plain = [
            label
            for role, label in roles.items()
            if role in ("greeting", "closing_turn", "symbols", "carrier", "opposed")
        ]
        return MadeUpProject(
            domain, held, labels + plain[: max(1, len(labels) // 3)], requests, siblings, foreign, roles
        )

    def _extras(self, requests: Sequence[Intent], random: Random) -> dict[str, Intent]:
        frames, extras = self._frames, {}
        for kind, name in {"greeting": "greet", "closing_turn": "thanks", "retraction": "never mind"}.items():
            if random.random() < 0.15:
                extras[kind] = Intent(name, [frames.fill(kind, random).strip(",.! ") for _ in range(12)])
        if random.random() < 0.12:
            emoji, prefix = [chr(random.choice(EMOJI)) for _ in range(3)], str(random.randrange(100, 999))
            texts = [
                "".join(random.choices(emoji[: random.randint(1, 3)], k=random.randint(1, 4)))
                for _ in range(20)
            ]
            numbers = [prefix + str(random.randrange(1000, 9999)) for _ in range(12)]
            extras["symbols"] = Intent("", list(dict.fromkeys(texts if random.random() < 0.7 else numbers)))
        if random.random() < 0.55:
            carrier = Intent(random.choice(frames.carriers), [])
            composer = Composer(frames, lambda count, random: [random.choice(self._intents)])
            drawn = filter(None, (composer.nested(carrier, random) for _ in range(30)))
            extras["carrier"] = replace(carrier, examples=[text_of(pieces) for pieces in drawn][:12])
        if requests and (opposed := random.choice(requests)).name and random.random() < 0.45:
            texts = list(
                filter(None, (frames.negation_in_context(text, random) for text in opposed.examples))
            )
            if nouns := frames.noun_phrase.findall(" ".join(opposed.examples)):  # "keep it" declines a change
                texts[::2] = [frames.fill("kept_thing", random, noun=nouns[0]) for _ in texts[::2]]
            if len(texts) > 2:
                extras["opposed"] = Intent("", texts, description=opposed.name)
        return extras
