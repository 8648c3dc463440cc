"""The queries that a made-up project gets, each with its right answer."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate
from random import Random

from intently_models.engine import Query, Turn
from intently_models.scoring.head import TRAINED_SHARE
from intently_models.text.terms import words
from intently_models.training.domains import Intent, sample
from intently_models.training.made_up_projects import MadeUpProject
from intently_models.training.messages.composer import Composer, as_prose
from intently_models.training.messages.frames import Frames
from intently_models.training.messages.pieces import Piece, Pieces, follow_up, is_follow_up, padding, text_of
from intently_models.training.noise import drop_words, junk, mistype, roughen
from intently_models.training.simulation import Question

PLAIN_SHARE = 0.35
# The other queries. One of a kind that the project has no written text of is made up too.
WRITTEN_KINDS = {
    "several": 31,
    "decline": 19,
    "mention": 4,
    "automatic": 5,
    "message": 34,
    "follow-up": 16,
    "new turn": 16,
    "thread": 13,
    "made up": 30,
}


class MadeUpQuestions:
    def __init__(self, project: MadeUpProject, frames: Frames, vocabulary: Sequence[str]) -> None:
        self._project, self._frames, self._vocabulary = project, frames, vocabulary
        self._labels = {intent: label for label, intent in enumerate(project.held)}
        self._composer = composer = Composer(frames, self._intents)
        self._bodies: dict[Callable[[Random], Pieces | None], float] = {
            self._negation: 30,
            composer.complaint: 3,
            self._withdrawn: 2.5,
            composer.corrected: 2,
            composer.contrast: 2.5,
            composer.hypothetical: 3,
            self._nested: 13,
            composer.spoken: 1.5,
            composer.with_value: 2.5,
            composer.padded: 2,
            composer.automatic: 3.5,
            self._mail: 54,
            self._reply: 20,
        }

    def draw(self, random: Random) -> Question | None:
        project = self._project
        if random.random() < PLAIN_SHARE or project.is_long or not project.requests:
            return (question := self._plain(random)) and question._replace(is_whole=True)
        [kind] = random.choices(list(WRITTEN_KINDS), list(WRITTEN_KINDS.values()))
        if kind == "several":
            return self._question(self._composer.several(random))
        if written := project.written.get(kind):
            turns = random.choice(written)
            if kind == "thread":
                return self._question(self._with_quote(turns[1], turns[0], "quote_header", random))
            requests = [turn for turn in turns if not is_follow_up(turn)]
            return self._last_turn(turns, (requests or turns)[-1], random)
        if (chance := random.random()) < 0.2:
            return self._conversation(random)
        if chance < 0.24:
            return self._with_subject(random)
        if chance < 0.32:
            return self._question(self._ticket(random))._replace(is_whole=True)
        pieces = random.choices(list(self._bodies), list(self._bodies.values()))[0](random)
        return self._question(pieces) if pieces else None

    def _intents(self, count: int, random: Random) -> list[Intent]:
        """A message too may ask for what the project does not know."""
        project = self._project
        intents = [project.held[label] for label in sample(project.requests, count, random)]
        while len(intents) < count or (random.random() < TRAINED_SHARE / 2 and project.foreign):
            intents.insert(random.randint(0, count - 1), random.choice(project.foreign or project.held))
        return intents[:count]

    def _question(self, pieces: Pieces, subject: str | None = None) -> Question:
        asked: list[int] = []
        negated: list[int] = []
        spans, roles = [], self._project.roles
        ends = list(accumulate(len(piece.text) for piece in pieces))
        for piece, end in zip(pieces, ends, strict=True):
            if piece.intent and (label := self._labels.get(piece.intent)) is not None:
                (negated if piece.negated else asked).append(label)
                spans.append((label, (end - len(piece.text), end)))
        if not asked and "opposed" in roles and roles["opposed to"] in negated:
            asked.append(roles["opposed"])
        negated = [label for label in negated if label not in asked]
        return Question(Query(text_of(pieces).rstrip(), subject), asked, negated, spans)

    def _plain(self, random: Random) -> Question | None:
        project = self._project
        if random.random() < TRAINED_SHARE:
            return Question(Query(text)) if (text := self._out_of_scope(random)) else None
        intent = project.held[random.choice(project.asked)]
        text, chance = random.choice(intent.examples), random.random()
        text = mistype(text, random) if chance < 0.06 else roughen(text, random) if chance < 0.12 else text
        return self._question([Piece(text, intent=intent)])

    def _out_of_scope(self, random: Random) -> str | None:
        project = self._project
        own = project.stored.intents[random.choice(project.asked)]
        kinds = {
            "near": 12 * bool(project.siblings),
            "far": 8,
            "lookalike": 2.5,
            "junk": 1,
            "word": 0.4,
            "aside": 8 if project.is_long else 0.8,
        }
        (kind,) = random.choices(list(kinds), list(kinds.values()))
        if kind == "junk":
            return junk(self._vocabulary, random)
        if kind == "word":
            return _incidental_word(own, random)
        if kind == "aside" or not project.foreign:
            return random.choice(project.asides or [self._frames.aside(random)])
        if kind == "lookalike":
            return _lookalike(random.choice(own.texts), project.foreign, random)
        # What people ask a bot in vain is seldom as far from it as a text at random.
        others = project.siblings if kind == "near" else project.foreign
        other = others[int(len(others) * random.random() ** (1 if kind == "near" else 4))]
        if project.is_long and kind == "far":
            return text_of(Composer(self._frames, lambda count, random: [other]).ticket(random)).strip()
        return random.choice(other.examples)

    def _negation(self, random: Random) -> Pieces | None:
        """Mostly of the class that another is the negation of, if there is one."""
        project = self._project
        if "opposed" not in project.roles or random.random() < 0.2:
            return self._composer.negation(random)
        return Composer(
            self._frames, lambda count, random: [project.held[project.roles["opposed to"]]]
        ).negation(random)

    def _withdrawn(self, random: Random) -> Pieces:
        request, retraction = self._composer.withdrawn(random)
        if (label := self._project.roles.get("retraction")) is not None:
            retraction = retraction._replace(negated=False, intent=self._project.held[label])
        return [request, retraction]

    def _nested(self, random: Random) -> Pieces | None:
        if (label := self._project.roles.get("carrier")) is not None:
            return self._composer.nested(self._project.held[label], random)
        return (
            self._composer.nested(Intent(random.choice(self._frames.carriers), []), random)
            if random.random() < 0.2
            else None
        )

    def _ticket(self, random: Random) -> Pieces:
        """A real one mentions other things on its way, and often says its own only in parts."""
        composer, (main, other) = self._composer, self._intents(2, random)
        parts = [composer.request_of(main, random) for _ in range(random.randint(2, 4))]
        parts = [part._replace(text=drop_words(part.text, random.choice([0, 0.3]), random)) for part in parts]
        if random.random() < 0.5:
            parts.append(composer.request_of(other, random)._replace(intent=None))
        noun = next(iter(self._frames.noun_phrase.findall(text_of(parts).lower())), "matter")
        for kind in random.choices(["background", "story"], k=random.randint(0, 3)):
            parts.append(padding(self._frames.fill(kind, random, noun=noun)))
        body = as_prose([[part] for part in sample(parts, len(parts), random)], random)
        return composer.mail(body, 0, random) if random.random() < 0.5 else body

    def _mail(self, random: Random) -> Pieces | None:
        composer = self._composer
        kinds = [composer.negation, composer.withdrawn] * 6 + [composer.several] * 2
        kinds += [composer.plain] * 10 + [composer.ticket] * 2
        body = [] if random.random() < 0.2 else random.choice(kinds)(random)
        if body is None:
            return None
        if body and random.random() < 0.12:
            body = [padding(self._frames.fill("form", random) + "\n"), *body]
        mail = composer.mail(
            body, random.choice([0, 0, 1, 2, 4, 6, 9]) if body else random.randint(2, 9), random
        )
        if random.random() < 0.15:  # a slogan or a line of a log may read like a request
            frame = random.choice(["\n-- \n{}", "\n\n```\n{}\n```", "\n\n```\nERROR {}\n```"])
            mail += [padding(frame.format(composer.plain(random)[0].text))] * bool(body)
        return mail

    def _reply(self, random: Random) -> Pieces:
        frames, (new, old) = self._frames, self._composer.requests(2, random)
        kinds = {"request": 6, "pointer": 1.5, "passing_on": 1.5, "closing_turn": 1.5, "resolved": 2.5}
        [kind] = random.choices(list(kinds), list(kinds.values()))
        as_piece = follow_up if kind in ("pointer", "passing_on") else padding
        own = new if kind == "request" else as_piece(frames.fill(kind, random).lstrip(",.! "))
        if kind in ("closing_turn", "resolved") and "closing_turn" in self._project.roles:
            own = own._replace(intent=self._project.held[self._project.roles["closing_turn"]], negated=False)
        reply = self._composer.mail([own], random.randint(0, 1), random) if random.random() < 0.5 else [own]
        story = [[padding(frames.fill("background", random))]] * random.randint(0, 1)
        header = "forward_header" if kind == "passing_on" or random.random() < 0.1 else "quote_header"
        return self._with_quote(reply, as_prose([[old], *story], random), header, random)

    def _with_quote(self, reply: Pieces, earlier: Pieces, header_kind: str, random: Random) -> Pieces:
        """An earlier mail's request counts only where the sender's own words point to it."""
        if not is_follow_up(reply):
            earlier = [piece._replace(intent=None) for piece in earlier]
        header = self._frames.fill(header_kind, random)
        mark = "> " * (header.endswith("wrote:") and random.random() < 0.8)
        lines = [padding("\n" if mark and random.random() < 0.35 else f"{header}\n"), *earlier]
        quoted = [piece._replace(text=piece.text.replace("\n", f"\n{mark}")) for piece in lines]
        first, second = (quoted, reply) if mark and random.random() < 0.3 else (reply, quoted)
        return [*first, padding("\n\n"), *second]

    def _with_subject(self, random: Random) -> Question:
        composer, frames, (request, other) = self._composer, self._frames, self._composer.requests(2, random)
        assert request.intent
        same = composer.request_of(request.intent, random).text
        kind = random.choices(["alone", "same", "vague", "stale"], [3, 3, 2, 1.5])[0]
        subjects = {"alone": request.text, "same": same, "vague": frames.fill("vague_subject", random)}
        body = [request]
        if kind == "alone":
            body = [padding(frames.fill(random.choice(["pointer", "pointer", "background"]), random))]
        body = composer.mail(body, random.randint(0, 1), random) if random.random() < 0.6 else body
        question = self._question(body, subjects.get(kind, f"Re: {other.text}"))
        return question._replace(asked=self._question([request]).asked)

    def _conversation(self, random: Random) -> Question:
        """A follow-up belongs to the last request, and a closing to none."""
        turns: list[Pieces] = []
        composer, current = self._composer, []
        for request in composer.requests(random.choice([1, 1, 2, 2, 3]), random):
            turns.append(composer.switch(request, random) if turns else [request])
            turns += [composer.follow_up(random) for _ in range(random.choice([0, 0, 1, 1, 2, 3]))]
            current = [request]
        kind = random.choices(["follow-up", "more", "request", "closing", "other"], [4, 3, 4, 1.5, 1.3])[0]
        last = composer.follow_up(random)
        if kind == "more" and (intent := current[0].intent):  # a part of another request of the same class
            own = composer.request_of(intent, random).text.split()
            part = " ".join(own[random.randrange(len(own)) :])
            last = (
                composer.switch(Piece(part, intent=intent), random)
                if random.random() < 0.7
                else [*last, Piece(f" {part}")]
            )
        elif kind == "request":
            last = current = composer.switch(composer.plain(random)[0], random)
        elif kind == "other":
            last = current = [Piece(self._out_of_scope(random) or "")]
        elif kind == "closing":
            last, label = composer.closing(random), self._project.roles.get("closing_turn")
            current = [] if label is None else [Piece("", intent=self._project.held[label])]
        return self._last_turn([*turns, last], current, random)

    def _last_turn(self, turns: Sequence[Pieces], request: Pieces, random: Random) -> Question:
        """An earlier turn that only thanks or agrees changes nothing."""
        texts = [text_of(turn) for turn in turns[:-1]]
        for _ in range(random.choice([0, 0, 1, 2]) * bool(texts)):
            texts.insert(random.randint(1, len(texts)), text_of(self._composer.closing(random)))
        earlier = tuple(Turn("user", text, 2 * place) for place, text in enumerate(texts))
        question = self._question(turns[-1])
        query = Query(question.query.text, earlier=earlier, turn=2 * len(earlier) or None)
        return question._replace(query=query, asked=self._question(request).asked)


def _lookalike(text: str, foreign: Sequence[Intent], random: Random) -> str:
    """Of many texts about other things, the one that is worded most like this one."""
    own = set(words(text))

    def overlap(other: str) -> float:
        theirs = set(words(other))
        return len(own & theirs) / max(1, len(own | theirs))

    return max((random.choice(random.choice(foreign).examples) for _ in range(150)), key=overlap)


def _incidental_word(intent: Intent, random: Random) -> str | None:
    """One that only a single text of the class has, such as a colour or a day, and so does not ask for it."""
    counts = Counter(word for text in intent.texts for word in dict.fromkeys(words(text)) if word.isalpha())
    rare = [word for word, count in counts.items() if count == 1 and word not in intent.name.lower()]
    return random.choice(rare) if rare and len(intent.examples) > 2 else None
