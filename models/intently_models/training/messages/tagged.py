"""Texts whose every piece has known tags, for the tagger to learn from."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from intently_models.training.domains import Domain, Intent, pick_domain
from intently_models.training.messages import rewriting
from intently_models.training.messages.frames import Frames
from intently_models.training.noise import clip, mistype

# Classes of the training files that are courtesies or small talk, and so are no sure example of a request.
NO_REQUEST = re.compile(
    r"greet|thank|bye|confirm|affirm|reject|deny|inform$|smalltalk|chitchat|mood|General\.|Respond",
    re.IGNORECASE,
)
COMMAND_SHARE = 0.12


class Piece(NamedTuple):
    """A tag that is `None` is not known."""

    text: str
    relevant: bool | None = True
    declines: bool | None = False
    excess: bool | None = False
    starts: bool | None = False  # its first token opens a request of its own


Message = list[Piece]


def _padding(text: str) -> Piece:
    return Piece(text, relevant=False, declines=None, excess=None)


class TaggedMessages:
    def __init__(self, frames: Frames, domains: Sequence[Domain], foreign_share: float = 0) -> None:
        self._frames = frames
        asking = [
            Domain(one.name, intents, weight=one.weight)
            for one in domains
            if (
                intents := [
                    intent for intent in one.intents if not NO_REQUEST.search(f"{one.name} {intent.name}")
                ]
            )
        ]
        self._domains = asking
        self._others = [text for one in domains for intent in one.intents for text in intent.examples]
        self._kinds: dict[Callable[[Random], Message | None], float] = {
            self._plain: 17,
            self._any_text: 3,
            self._only_padding: 21,
            self._padded: 12,
            self._refusal: 18,
            self._complaint: 10,
            self._order: 3,
            self._fault: 5,
            self._problem: 9,
            self._freely_worded: 3,
            self._terse: 2,
            self._contrast: 11,
            self._two_requests: 18,
            self._one_long_request: 8,
            self._two_nouns: 2,
            self._excess: 1,
            self._foreign: 100 * foreign_share / (1 - foreign_share),
        }

    def draw(self, random: Random) -> Message:
        """The pieces are joined as they are, so each brings its own spaces."""
        (kind,) = random.choices(list(self._kinds), list(self._kinds.values()))
        message = next(filter(None, (kind(random) for _ in range(50))), None) or self._plain(random)
        last = message[-1].text.rstrip(".?!,") or message[-1].text
        if last != message[-1].text and random.random() < 0.6:
            last = message[-1].text
        elif random.random() < 0.5:
            last += random.choice("....!")
        message[-1] = message[-1]._replace(text=last)
        if random.random() < 0.5:
            message[0] = message[0]._replace(text=message[0].text[:1].upper() + message[0].text[1:])
        return message

    def _intents(self, count: int, random: Random) -> list[Intent]:
        """Of one bot, if it has as many."""
        chance, grammar = random.random(), self._frames.grammar
        if chance < 0.4 and self._domains:
            intents = pick_domain(self._domains, random).intents
            return random.sample(intents, min(count, len(intents)))
        return (grammar.requests if chance < 0.8 else grammar.topics)(count, 1, random)

    def _requests(self, count: int, random: Random) -> list[str]:
        intents = self._intents(count, random) if random.random() < 0.5 else []
        while len(intents) < count:
            intents += self._intents(1, random)
        texts = [" ".join(random.choice(one.examples).split()[:30]) for one in intents]
        texts = [rewriting.without_greeting(text) or text for text in texts]  # which is padding
        texts = [self._command(random) if random.random() < COMMAND_SHARE else text for text in texts]
        texts = [clip(text, random) if random.random() < 0.05 else text for text in texts]
        return [mistype(text, random) if random.random() < 0.05 else text for text in texts]

    def _command(self, random: Random) -> str:
        text = self._frames.command(random)
        return (random.random() < 0.4 and rewriting.action(text, set())) or text

    def _request(self, random: Random) -> str:
        return self._requests(1, random)[0]

    def _plain(self, random: Random) -> Message:
        return [Piece(self._request(random))]

    def _any_text(self, random: Random) -> Message:
        return [
            Piece(
                random.choice(self._others or [self._request(random)]),
                relevant=None,
                declines=None,
                excess=None,
            )
        ]

    def _only_padding(self, random: Random) -> Message:
        return [_padding(self._padding_text(random))]

    def _padding_text(self, random: Random) -> str:
        texts = [self._frames.padding(random) for _ in range(random.choice([1, 1, 1, 2]))]
        return random.choice([", ", ", and ", ", and ", " ", ". ", " - ", " but "]).join(texts)

    def _padded(self, random: Random) -> Message:
        frames, gaps = self._frames, [". ", ". ", ", ", " ", " "]
        message = (random.random() < 0.15 and self._refusal(random)) or self._plain(random)
        if random.random() < 0.1:
            greeting = frames.expand("(hi|hello|hey|good morning) (there|||)(,|!|.|)", random)
            return [_padding(f"{greeting} "), *message]
        before, after = random.choice([(1, 0), (1, 0), (0, 1), (0, 1), (1, 1)])
        if before:
            lead = frames.fill("lead_in", random) + " " if random.random() < 0.25 else None
            message.insert(0, _padding(lead or self._padding_text(random) + random.choice(gaps)))
        if after:
            message.append(_padding(random.choice(gaps) + self._padding_text(random)))
        return message

    def _refusal(self, random: Random) -> Message | None:
        if random.random() < 0.04:
            text: str | None = self._frames.fill("kept_thing", random, noun=random.choice(self._frames.nouns))
        else:
            text = self._frames.refusal(self._request(random), random)
        return [Piece(text, declines=True)] if text else None

    def _complaint(self, random: Random) -> Message | None:
        return [Piece(text)] if (text := self._frames.complaint(self._request(random), random)) else None

    def _order(self, random: Random) -> Message | None:
        """Verbs of ending come mostly in refusals, and would be taken for a sign of one."""
        text = self._frames.complaint(self._frames.command(random), random)
        return [Piece(text)] if text else None

    def _fault(self, random: Random) -> Message:
        return [Piece(self._frames.fill("unsettled", random, noun=random.choice(self._frames.nouns)))]

    def _problem(self, random: Random) -> Message:
        problem, is_denied = random.choice(self._frames.problems), random.random() < 0.35
        return [Piece(random.choice(problem.denials if is_denied else problem.reports), declines=is_denied)]

    def _freely_worded(self, random: Random) -> Message:
        declines = random.random() < 0.4
        return [Piece(self._frames.fill("declining" if declines else "asking", random), declines=declines)]

    def _terse(self, random: Random) -> Message:
        return [Piece(self._frames.fill("terse", random, noun=random.choice(self._frames.nouns)))]

    def _contrast(self, random: Random) -> Message | None:
        unwanted, wanted = self._requests(2, random)
        refusal = (self._frames.fragment if random.random() < 0.35 else self._frames.refusal)(
            unwanted, random
        )
        if not refusal:
            return None
        wanted = rewriting.first_clause(wanted) or wanted
        noun = random.choice(self._frames.nouns)
        pieces = {
            "$no": Piece(refusal, declines=True, starts=None),
            "$yes": Piece((random.random() < 0.4 and rewriting.thing(wanted)) or wanted, starts=None),
            "$other": Piece(self._frames.fill("other_thing", random, noun=noun), starts=None),
        }
        parts = re.split(r"(\$no|\$yes|\$other)", self._frames.fill("contrast", random))
        return [pieces.get(part) or Piece(part, None, None, starts=None) for part in parts if part]

    def _two_requests(self, random: Random) -> Message:
        first, *others = self._requests(random.choice([2] * 9 + [3]), random)
        message = [Piece(first)]
        for text in others:
            joint = self._frames.fill("joint", random)
            joint = joint if joint[:1] in ".,?!;" else f" {joint}"
            if joint[:1] in tuple(".,?!;") or random.random() < 0.7:
                message[-1] = message[-1]._replace(text=message[-1].text.rstrip(".?!") or "?")
            message += [Piece(f"{joint} ", relevant=None), Piece(text, starts=True)]
        return message

    def _one_long_request(self, random: Random) -> Message | None:
        """A report, and then more about the same thing."""
        frames = self._frames
        intents = frames.grammar.requests(12, 2, random)
        clauses = [rewriting.first_clause(text) for one in intents for text in one.examples]
        reports = [one for one in clauses if rewriting.is_statement(one) and frames.noun_phrase.search(one)]
        if not reports:
            return None
        report = random.choice(reports)
        noun = frames.noun_phrase.findall(report)[0]
        same = re.compile(rf"\b(my|the|an?|this) (new )?{re.escape(noun)}\b")
        if not (more := [one for one in clauses if one != report and same.search(one)]):
            return None
        sequel = same.sub(
            random.choice(["it", "it", "it", "this", "one", f"the {noun}"]), random.choice(more)
        )
        clauses = [report, sequel] if random.random() < 0.8 else [sequel, report]
        if random.random() < 0.3:
            clauses.append(frames.expand("<huh>", random))
        gaps = [". ", ". ", ". ", ", ", " and ", " but ", ", so ", " ", "? ", " because "]
        return [Piece("".join(one + random.choice(gaps) for one in clauses[:-1]) + clauses[-1])]

    def _two_nouns(self, random: Random) -> Message | None:
        text, frames = self._request(random), self._frames
        if found := frames.noun_phrase.search(text):
            other = frames.expand(
                "(and|and|or|and the|and my|&) (<food>|$n|$n|$n)", random, n=random.choice(frames.nouns)
            )
            return [Piece(f"{text[: found.end()]} {other}{text[found.end() :]}")]
        return None

    def _excess(self, random: Random) -> Message:
        return [Piece(self._frames.excess(random), declines=None, excess=True)]

    def _foreign(self, random: Random) -> Message:
        frames = self._frames
        language = random.choice(list(frames.languages.values()))

        def say(kind: str) -> str:
            slots = {name: frames.expand(language[name], random) for name in ("do", "thing")}
            return frames.expand(random.choice(language[kind].splitlines()), random, **slots)

        asked, declined = Piece(say("asked")), Piece(say("declined"), declines=True)
        joint = Piece(say("joint"), relevant=None)
        joint = joint._replace(text=f"{' ' * joint.text[0].isalpha()}{joint.text} ")
        return random.choice(
            [
                [asked],
                [asked],
                [declined],
                [declined],
                [_padding(say("padding"))],
                [_padding(say("padding"))],
                [_padding(say("padding") + " "), asked],
                [asked, joint, Piece(say("asked"), starts=True)],
                [declined, Piece(", ", None, None), asked._replace(starts=None)],
            ]
        )
