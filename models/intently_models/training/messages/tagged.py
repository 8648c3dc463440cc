"""The mixture of made-up messages that the tagger learns from."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from intently_models.tags import NO_COMMAND
from intently_models.training.bots import WrittenBot
from intently_models.training.domains import Domain, Intent, pick_domain
from intently_models.training.messages import rewriting
from intently_models.training.messages.composer import Composer, as_prose, meaning_of
from intently_models.training.messages.frames import Frames
from intently_models.training.messages.pieces import Piece, Pieces, follow_up, padding, text_of, untagged
from intently_models.training.noise import clip, mistype

WINDOW_CHARACTERS = 400
# Classes of the training files that are courtesies or small talk, and so are no sure example of a request.
NO_REQUEST = re.compile(
    r"greet|thank|bye|confirm|affirm|reject|deny|inform$|smalltalk|chitchat|mood|General\.|Respond",
    re.IGNORECASE,
)


def requests_only(domains: Sequence[Domain]) -> list[Domain]:
    kept = [
        replace(domain, intents=[one for one in domain.intents if is_request(domain, one)])
        for domain in domains
    ]
    return [domain for domain in kept if domain.intents]


def is_request(domain: Domain, intent: Intent) -> bool:
    return bool(intent.examples) and not NO_REQUEST.search(f"{domain.name} {intent.name}")


class TaggedMessages:
    def __init__(
        self,
        frames: Frames,
        domains: Sequence[Domain],
        bots: Sequence[Sequence[Intent]],
        written: Sequence[WrittenBot] = (),
        foreign: float = 0,
    ) -> None:
        """`bots` are the grammar's classes. `foreign` is the share of the messages in other languages."""
        self._written = written
        self._frames, self._domains, self._bots = frames, requests_only(domains), bots
        self._texts = [text for domain in domains for intent in domain.intents for text in intent.examples]
        self._composer = composer = Composer(frames, self._intents)
        self._kinds: dict[Callable[[Random], Pieces | None], float] = {
            composer.plain: 16,
            composer.spoken: 3,
            composer.with_value: 3,
            composer.small_talk: 17,
            composer.padded: 8,
            composer.ticket: 5,
            composer.automatic: 22,
            self._amid_news: 25,
            composer.negation: 20,
            composer.complaint: 18,
            composer.withdrawn: 6,
            composer.corrected: 5,
            composer.contrast: 9,
            composer.several: 45,
            composer.hypothetical: 7,
            composer.follow_up: 7,
            composer.closing: 5,
            self._switch: 2,
            self._pointer: 4,
            self._nested: 12,
            self._mail: 25,
            self._any_text: 3,
            self._fault: 12,
            self._problem: 12,
            self._freely_worded: 3,
            self._terse: 2,
            self._one_long_request: 6,
            self._two_nouns: 2,
            self._excess: 1,
            self._state_question: 1,
            self._story: 3,
            self._corrected_opposite: 2,
            self._short_form: 1,
            self._as_written: 190 * bool(written),
            self._signed: 70 * bool(written),
            self._with_other_requests: 25 * bool(written),
        }
        self._kinds[self._foreign] = sum(self._kinds.values()) * foreign / (1 - foreign)

    def draw(self, random: Random) -> Pieces:
        (kind,) = random.choices(list(self._kinds), list(self._kinds.values()))
        pieces = next(filter(None, (kind(random) for _ in range(50))), None) or self._composer.plain(random)
        pieces = [_as_typed(piece, random) for piece in pieces]
        first, last = pieces[0].text, pieces[-1].text
        if random.random() < 0.5:
            pieces[0] = pieces[0]._replace(text=first[:1].upper() + first[1:])
        if random.random() < 0.4:
            stop = random.choice(["", ".", ".", "!"])
            pieces[-1] = pieces[-1]._replace(text=(pieces[-1].text.rstrip(".?!, \n") or last) + stop)
        return pieces

    def _intents(self, count: int, random: Random) -> list[Intent]:
        """Of one bot or of several."""
        intents: list[Intent] = []
        while len(intents) < count:
            chance = random.random()
            if chance < 0.4 and self._domains:
                own = pick_domain(self._domains, random).intents
            elif chance < 0.7 and self._written:
                own = random.choice(self._written).domain.intents
            elif chance < 0.9:
                own = random.choice(self._bots)
            else:  # declining an ending is a double negative, which takes many examples
                command = self._frames.command(random)
                own = [Intent("", [command, rewriting.action(command, set()) or command])]
            intents += random.sample(own, min(len(own), random.choice([1, count])))
        return intents[:count]

    def _as_written(self, random: Random) -> Pieces | None:
        bot = random.choice(self._written)
        turns = [turn for conversation in bot.conversations for turn in conversation]
        texts = [*bot.queries, *turns, *2 * [*bot.declines, *bot.mentions, *bot.automatic, *bot.messages]]
        return _one_window(random.choice(texts), random)

    def _signed(self, random: Random) -> Pieces:
        """Or a template's footer would show that any freely worded sentence before it is small talk."""
        frames, bot = self._frames, random.choice(self._written)
        body = random.choice(bot.messages if bot.messages and random.random() < 0.5 else bot.queries)
        if random.random() < 0.25:
            body = random.choice([self._problem, self._fault, self._story])(random)
        endings = [kind for kind in ("closing", "signature", "footer") if random.random() < 0.7]
        opening = [[padding(frames.fill("greeting", random))]] * (random.random() < 0.5)
        prose = as_prose([*opening, _one_window(body, random)], random)
        return prose + [padding("\n\n" + frames.fill(kind, random)) for kind in endings]

    def _with_other_requests(self, random: Random) -> Pieces | None:
        """So that a request is known by its own words, and not by the message that it stands in."""
        bot, other = random.choices(self._written, k=2)
        if not bot.messages:
            return None
        pieces = []
        for piece in random.choice(bot.messages):
            if piece.asks and not piece.argument:
                declines = other.declines if random.random() < 0.2 else []
                first, *rest = random.choice(declines or other.queries)
                pieces += [first._replace(starts=piece.starts), *rest]
            else:
                pieces.append(piece)
        return _one_window(pieces, random)

    def _pointer(self, random: Random) -> Pieces:
        """A mail that leaves its request to the subject or the quote."""
        own = [follow_up(self._frames.fill(random.choice(["pointer", "passing_on"]), random))]
        return self._composer.mail(own, 0, random) if random.random() < 0.3 else own

    def _switch(self, random: Random) -> Pieces:
        return self._composer.switch(self._composer.plain(random)[0], random)

    def _nested(self, random: Random) -> Pieces | None:
        return self._composer.nested(Intent(random.choice(self._frames.carriers), []), random)

    def _mail(self, random: Random) -> Pieces | None:
        """One window of it, which may start anywhere and hold no request."""
        composer = self._composer
        kinds = [composer.plain] * 4 + [composer.negation, composer.withdrawn, composer.ticket, self._problem]
        kinds += [composer.complaint, self._one_long_request, composer.negation, self._fault]
        body = [] if random.random() < 0.25 else random.choice(kinds)(random)
        if body is None:
            return None
        pieces = composer.mail(body, random.randint(1, 6), random)
        return pieces[random.random() < 0.4 : None if random.random() < 0.5 else -2]

    def _amid_news(self, random: Random) -> Pieces:
        """A person too may mention a sale or a holiday, and that does not make the mail an automatic one."""
        news = padding(self._frames.fill("automatic_opening", random))._replace(hypothetical=None)
        report = re.sub(
            r"^(my|the|our)\b", "your", random.choice(random.choice(self._frames.problems).reports)
        )
        request = [Piece(report)] if random.random() < 0.6 else self._composer.plain(random)
        sentences = [[news] * (random.random() < 0.6), request]
        return self._composer.mail(as_prose(sentences, random), random.randint(0, 1), random)

    def _any_text(self, random: Random) -> Pieces | None:
        return (
            [untagged(random.choice(self._texts))._replace(starts=False, meaning=None)]
            if self._texts
            else None
        )

    def _fault(self, random: Random) -> Pieces:
        return [Piece(self._frames.fill("unsettled", random, noun=random.choice(self._frames.nouns)))]

    def _problem(self, random: Random) -> Pieces:
        problem, is_denied = random.choice(self._frames.problems), random.random() < 0.35
        return [Piece(random.choice(problem.denials if is_denied else problem.reports), negated=is_denied)]

    def _freely_worded(self, random: Random) -> Pieces:
        if random.random() < 0.06:
            kept = self._frames.fill("kept_thing", random, noun=random.choice(self._frames.nouns))
            return [Piece(kept, negated=True)]
        negated = random.random() < 0.4
        text = self._frames.fill("declining" if negated else "asking", random)
        return [Piece(text, negated=negated, hypothetical=None)]

    def _terse(self, random: Random) -> Pieces:
        return [Piece(self._frames.fill("terse", random, noun=random.choice(self._frames.nouns)))]

    def _one_long_request(self, random: Random) -> Pieces | None:
        """A report, and then more about the same thing."""
        frames = self._frames
        clauses = [rewriting.first_clause(text) for one in random.choice(self._bots) for text in one.examples]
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
        text = "".join(clause + random.choice(gaps) for clause in clauses[:-1]) + clauses[-1]
        return [Piece(text, hypothetical=None)]

    def _two_nouns(self, random: Random) -> Pieces | None:
        frames, [request] = self._frames, self._composer.plain(random)
        if not (found := frames.noun_phrase.search(text := request.text)):
            return None
        noun = random.choice(frames.nouns)
        other = frames.expand("(and|and|or|and the|and my|&) (<food>|$n|$n|$n)", random, n=noun)
        return [request._replace(text=f"{text[: found.end()]} {other}{text[found.end() :]}")]

    def _excess(self, random: Random) -> Pieces:
        return [Piece(self._frames.excess(random), negated=None, excess=True, meaning="")]

    def _state_question(self, random: Random) -> Pieces:
        return [Piece(self._frames.fill("state_question", random), hypothetical=True)]

    def _story(self, random: Random) -> Pieces:
        return [
            Piece(
                self._frames.fill("story", random, noun=random.choice(self._frames.nouns)), hypothetical=None
            )
        ]

    def _corrected_opposite(self, random: Random) -> Pieces:
        sides = random.sample(self._frames.opposites(1, random, alike=True), 2)
        first, meant = (self._composer.request_of(side, random)._replace(excess=None) for side in sides)
        return self._composer.correcting(first, meant, random)

    def _short_form(self, random: Random) -> Pieces:
        short, meaning = random.choice(self._frames.short_forms)
        return [untagged(short)._replace(meaning=meaning)]

    def _foreign(self, random: Random) -> Pieces:
        frames = self._frames
        language = random.choice(list(frames.languages.values()))

        def say(kind: str) -> str:
            slots = {name: frames.expand(language[name], random) for name in ("do", "thing")}
            return frames.expand(random.choice(language[kind].splitlines()), random, **slots)

        asked, declined = Piece(say("asked")), Piece(say("declined"), negated=True)
        # The encoder reads all languages alike, and the English requests are far more varied.
        either = random.choice([asked, *self._composer.plain(random)])
        joint, aside = say("joint"), [padding(say("padding"))]
        return random.choice(
            [
                [asked],
                [asked],
                [declined],
                [declined],
                aside,
                as_prose(random.sample([aside, [padding(say("padding"))], [either]], 3), random),
                [asked, untagged(f"{' ' * joint[0].isalpha()}{joint} "), Piece(say("asked"), starts=True)],
                [declined, untagged(", "), asked._replace(starts=None)],
                [Piece(say("declining_preface") + " ", negated=True), either._replace(negated=True)],
                [either._replace(negated=True), Piece(". " + say("retraction"), negated=True)],
            ]
        )


def _one_window(pieces: Pieces, random: Random) -> Pieces:
    """A long message is read in stretches, each of which may start anywhere."""
    first, stop = 0, len(pieces)
    while stop - first > 1 and len(text_of(pieces[first:stop])) > WINDOW_CHARACTERS:
        first, stop = random.choice([(first + 1, stop), (first, stop - 1)])
    return pieces[first:stop]


def _as_typed(piece: Piece, random: Random) -> Piece:
    text, chance = piece.text, random.random()
    if piece.asks and text == text.strip() and chance < 0.1:
        text = clip(text, random) if chance < 0.05 else mistype(text, random)
    if piece.relevant and not piece.hypothetical and rewriting.is_question_or_report(piece.text):
        piece = piece._replace(hypothetical=NO_COMMAND)
    return piece._replace(text=text, meaning=meaning_of(piece))
