"""Messages of each kind, made of the requests of some classes. The tagger and the head learn from them."""

import re
from collections.abc import Callable
from random import Random

from intently_models.training.domains import Intent
from intently_models.training.messages import rewriting
from intently_models.training.messages.frames import Frames
from intently_models.training.messages.pieces import Piece, Pieces, follow_up, padding, text_of, untagged

MOST_WORDS = 40
# A training file's own text that is worded so may or may not deserve the tag.
_MAY_CARRY = re.compile(
    r"\b(remind|tell|text|messag|tweet|translat|note|post|e?mail|say|list|titl|call|search|quot|task)", re.I
)
_SLOT = re.compile(r"(\$do|\$text)")


class Composer:
    def __init__(self, frames: Frames, draw_intents: Callable[[int, Random], list[Intent]]) -> None:
        """`draw_intents` gives so many classes, distinct ones if it can."""
        self._frames, self._draw_intents = frames, draw_intents

    def requests(self, count: int, random: Random) -> Pieces:
        return [self.request_of(intent, random) for intent in self._draw_intents(count, random)]

    def request_of(self, intent: Intent, random: Random) -> Piece:
        text = " ".join(random.choice(intent.examples).split()[:MOST_WORDS])
        return Piece(
            rewriting.without_greeting(text) or text,
            argument=None if _MAY_CARRY.search(text) else False,
            intent=intent,
        )

    def plain(self, random: Random) -> Pieces:
        return self.requests(1, random)

    def spoken(self, random: Random) -> Pieces:
        [request] = self.plain(random)
        words = request.text.lower().rstrip(".?!").split()
        for _ in range(random.randint(1, 3)):
            place = random.randrange(len(words))
            words.insert(
                place, words[place] if random.random() < 0.25 else self._frames.fill("filler", random)
            )
        opening = [self._frames.fill("opening_filler", random)] * (random.random() < 0.7)
        return [request._replace(text=" ".join(opening + words), meaning=request.text)]

    def with_value(self, random: Random) -> Pieces:
        """A name, a path, an address or a date, unlike anything in the examples."""
        [request] = self.plain(random)
        values = " ".join(self._frames.fill("value", random) for _ in range(random.choice([1, 1, 2])))
        value = Piece(f" {values}", argument=None, hypothetical=None, intent=request.intent, meaning="")
        return [_unpunctuated(request), value]

    def padded(self, random: Random) -> Pieces:
        """Within one line."""
        frames, gaps = self._frames, [". ", ". ", ", ", " ", " "]
        pieces = (random.random() < 0.15 and self.negation(random)) or self.plain(random)
        if random.random() < 0.1:
            greeting = frames.expand("(hi|hello|hey|good morning) (there|||)(,|!|.|)", random)
            return [padding(f"{greeting} "), *pieces]
        before, after = random.choice([(1, 0), (1, 0), (0, 1), (0, 1), (1, 1)])
        if before:
            lead = frames.fill("lead_in", random) + " " if random.random() < 0.25 else None
            pieces.insert(0, padding(lead or frames.padding(random) + random.choice(gaps)))
        if after:
            pieces.append(padding(random.choice(gaps) + frames.padding(random)))
        return pieces

    def small_talk(self, random: Random) -> Pieces:
        texts = [self._frames.padding(random) for _ in range(random.choice([1, 1, 1, 2]))]
        return [padding(random.choice([", ", ", and ", ", and ", " ", ". ", " - ", " but "]).join(texts))]

    def mail(self, body: Pieces, asides: int, random: Random) -> Pieces:
        """The body among so many sentences of small talk, mostly with a greeting and a signature."""
        frames = self._frames
        sentences = [[padding(frames.aside(random))] for _ in range(asides)]
        sentences.insert(random.randint(0, asides), body)
        chances = {"closing": 0.7, "signature": 0.7, "footer": 0.25, "log": 0.05}
        endings = [kind for kind, chance in chances.items() if random.random() < chance]
        return [
            *[padding(_capitalised(frames.fill("greeting", random)) + "\n\n")] * (random.random() < 0.8),
            *as_prose(sentences, random),
            *(padding("\n\n" + _capitalised(frames.fill(kind, random))) for kind in endings),
        ]

    def ticket(self, random: Random, most_requests: int = 4) -> Pieces:
        """About its subject throughout: several texts of one class, and the story around them."""
        [intent] = self._draw_intents(1, random)
        requests = dict.fromkeys(
            self.request_of(intent, random) for _ in range(random.randint(1, most_requests))
        )
        story = [
            self._frames.fill("background", random) for _ in range(random.randint(len(requests) == 1, 3))
        ]
        sentences = [[request._replace(starts=None)] for request in requests]
        sentences += [[untagged(text)._replace(negated=False, argument=False)] for text in story]
        for noun in self._frames.noun_phrase.findall(text_of(list(requests)).lower())[:1] * random.randint(
            0, 2
        ):
            sentences.append(
                [Piece(self._frames.fill("story", random, noun=noun), starts=None, hypothetical=None)]
            )
        return as_prose(random.sample(sentences, len(sentences)), random)

    def automatic(self, random: Random) -> Pieces:
        """It names an action, and asks for none."""
        frames = self._frames
        lines = [frames.fill("automatic_opening", random)]
        for _ in range(random.randint(1, 3)):
            action = frames.action(self.plain(random)[0].text) or frames.action(frames.command(random)) or ""
            action = re.sub(r"\bmy\b", "your", action)
            lines.append(frames.fill("automatic_line", random, do=action, doing=rewriting.gerund(action)))
        lines.insert(random.randint(1, len(lines)), frames.fill("automatic_opening", random))
        kept = lines[: random.randint(2, len(lines))]
        return as_prose([[padding(line)._replace(hypothetical=True)] for line in kept], random)

    def negation(self, random: Random) -> Pieces | None:
        [request] = self.plain(random)
        if random.random() < 0.06:
            preface = Piece(self._frames.fill("declining_preface", random) + " ", negated=True, meaning="")
            return [preface._replace(intent=request.intent), request._replace(negated=True)]
        written = request.intent.negations if request.intent else []
        text = random.choice(written) if written else self._frames.negation_in_context(request.text, random)
        return [request._replace(text=text, negated=True, hypothetical=None)] if text else None

    def complaint(self, random: Random) -> Pieces | None:
        [request] = self.plain(random)
        text = self._frames.complaint(request.text, random)
        return [request._replace(text=text, hypothetical=None, meaning=request.text)] if text else None

    def withdrawn(self, random: Random) -> Pieces:
        [request] = self.plain(random)
        gap = random.choice([". ", ". ", ". ", ", ", " ", "... ", " - ", "\n"])
        retraction = Piece(gap + self._frames.fill("retraction", random), negated=True, intent=request.intent)
        return [_unpunctuated(request)._replace(negated=True), retraction._replace(meaning="")]

    def corrected(self, random: Random) -> Pieces:
        first, meant = self.requests(2, random)
        return self.correcting(first, meant, random)

    def correcting(self, first: Piece, meant: Piece, random: Random) -> Pieces:
        joint = self._frames.fill("correction", random)
        if random.random() < 0.3:
            meant = meant._replace(text=rewriting.with_pronoun(meant.text, first.text), meaning=meant.text)
        return [
            _unpunctuated(first)._replace(negated=True, meaning=""),
            untagged(_spaced(joint)),
            meant._replace(starts=None),
        ]

    def contrast(self, random: Random) -> Pieces | None:
        """One thing is declined, and another asked for."""
        frames, (unwanted, wanted) = self._frames, self.requests(2, random)
        negation = (frames.fragment if random.random() < 0.35 else frames.negation)(unwanted.text, random)
        if not negation:
            return None
        clause = rewriting.first_clause(wanted.text) or wanted.text
        thing = rewriting.thing(clause)
        other = thing or frames.fill("other_thing", random, noun=random.choice(frames.nouns))
        pieces = {
            "$no": unwanted._replace(text=negation, negated=True, starts=None, hypothetical=None, meaning=""),
            "$yes": wanted._replace(text=(random.random() < 0.4 and thing) or clause, starts=None),
            "$other": Piece(other, starts=None, intent=wanted.intent if thing else None),
        }
        parts = re.split(r"(\$no|\$yes|\$other)", frames.fill("contrast", random))
        return [pieces.get(part) or untagged(part) for part in parts if part]

    def several(self, random: Random) -> Pieces:
        first, *others = self.requests(random.choice([2] * 9 + [3]), random)
        pieces = [first]
        for request in others:
            joint = _spaced(self._frames.fill("joint", random))
            if not joint.startswith(" ") or random.random() < 0.7:
                pieces[-1] = _unpunctuated(pieces[-1])
            pieces += [Piece(joint, relevant=False, meaning=""), request._replace(starts=True)]
        return pieces

    def hypothetical(self, random: Random) -> Pieces | None:
        if not (action := self._frames.action(self.plain(random)[0].text)):
            return None
        text = self._frames.fill("hypothetical", random, do=action, done=rewriting.participle(action))
        return [Piece(text, negated=None, hypothetical=True)]

    def nested(self, carrier: Intent, random: Random) -> Pieces | None:
        """A request of one of `Frames.carriers`, which holds another."""
        [inner] = self.plain(random)
        slots = {"$do": self._frames.action(inner.text), "$text": inner.text.rstrip(".")}
        frame = self._frames.fill(carrier.name, random)
        parts = [part for part in _SLOT.split(frame) if part]
        if not all(slots.get(part, part) for part in parts):
            return None
        outer = Piece("", hypothetical=None, intent=carrier, meaning="")
        carried = Piece("", None, None, None, argument=True, hypothetical=None, intent=carrier)
        pieces = [
            carried._replace(text=text) if (text := slots.get(part)) else outer._replace(text=part)
            for part in parts
        ]
        place = next(place for place, piece in enumerate(pieces) if not piece.argument)
        pieces[place] = pieces[place]._replace(meaning=_SLOT.sub("something", frame))
        return pieces

    def follow_up(self, random: Random) -> Pieces:
        return [follow_up(self._frames.fill("follow_up", random).lstrip(",.! "))]

    def closing(self, random: Random) -> Pieces:
        kind = "closing_turn" if random.random() < 0.8 else "resolved"
        return [padding(self._frames.fill(kind, random).lstrip(",.! "))]

    def switch(self, request: Piece, random: Random) -> Pieces:
        """A new request, after a word on the last one."""
        lead = self._frames.fill("switch", random).lstrip(",.! ")
        return [padding(f"{lead} ")._replace(follow_up=None), request] if lead else [request]


def as_prose(sentences: list[Pieces], random: Random) -> Pieces:
    """Each starts with a capital and ends with a full stop, in most texts."""
    is_tidy, prose = random.random() < 0.85, []
    for sentence in filter(None, sentences):
        first, *rest = sentence
        *most, last = [first._replace(text=_capitalised(first.text)) if is_tidy else first, *rest]
        stop = "" if last.text.endswith((".", "?", "!")) else "."
        gap = random.choice([" "] * 6 + ["\n", "\n\n"])
        prose += [*most, last._replace(text=last.text + stop + gap, meaning=meaning_of(last))]
    return prose


def meaning_of(piece: Piece) -> str:
    return piece.text.strip() if piece.meaning is None else piece.meaning


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _unpunctuated(piece: Piece) -> Piece:
    return piece._replace(text=piece.text.rstrip(".?!") or "?", meaning=meaning_of(piece))


def _spaced(joint: str) -> str:
    return f"{joint} " if joint[:1] in ".,?!;" else f" {joint} "
