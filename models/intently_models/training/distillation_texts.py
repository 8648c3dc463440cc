"""The texts that a student encoder learns from."""

from collections.abc import Container, Sequence
from itertools import chain
from random import Random
from typing import NamedTuple

from intently_models.training.bots import WrittenBot
from intently_models.training.domains import Domain, Intent, cap_examples, sample
from intently_models.training.messages.frames import Frames
from intently_models.training.messages.pieces import Pieces, text_of
from intently_models.training.messages.tagged import TaggedMessages
from intently_models.training.noise import clip, drop_words

MOST_WORDS = 28
# Of the requests: the training files' own, the grammar's, and changed copies of both.
OWN_SHARE, GENERATED_SHARE = 0.36, 0.3
MESSAGES_PER_REQUEST, SALADS_PER_REQUEST = 0.5, 0.35


class Texts(NamedTuple):
    requests: list[str]  # short, and with all that the messages' pieces mean
    messages: list[Pieces]
    salads: list[str]  # of random words, or the student would forget all words but the training files'

    @property
    def all(self) -> list[str]:
        return [*self.requests, *map(text_of, self.messages), *self.salads]


def draw_texts(
    domains: Sequence[Domain],
    written: Sequence[WrittenBot],
    frames: Frames,
    words: Sequence[str],
    count: int,
    random: Random,
    excluded: Container[str],
) -> Texts:
    """About `count` requests. `words` are the encoder's, the most frequent first."""

    def swapped(text: str, share: float) -> str:
        return " ".join(
            words[int(len(words) * random.random() ** 2)] if random.random() < share else word
            for word in text.split()
        )

    def changed(text: str) -> str:
        if (chance := random.random()) < 0.25:
            return drop_words(clip(text, random), 0.1, random)
        if chance < 0.5:  # a frame that is known, around a thing that is not
            own, other = text.split(), random.choice(plain).split()
            return " ".join(own[: (len(own) + 1) // 2] + other[len(other) // 2 :])
        return swapped(text, 0.22)

    classes = sum(len(domain.intents) for domain in domains)
    most = max(2, round(1.6 * OWN_SHARE * count / classes))  # many classes have fewer
    domains = [cap_examples(domain, most, random) for domain in domains]
    bots = frames.grammar.bots(max(1, round(GENERATED_SHARE * count / 44)), random)
    sources = [*domains, *(bot.domain for bot in written)]
    intents: list[Intent] = [*(intent for domain in sources for intent in domain.intents), *chain(*bots)]
    plain = [text for intent in intents for text in intent.texts]
    copies = [changed(random.choice(plain)) for _ in range(round((1 - OWN_SHARE - GENERATED_SHARE) * count))]
    source = TaggedMessages(frames, domains, bots, written)
    drawn = (source.draw(random) for _ in range(round(MESSAGES_PER_REQUEST * count)))
    messages = [pieces for pieces in drawn if text_of(pieces) not in excluded]
    meanings = [piece.meaning for pieces in messages for piece in pieces if piece.meaning]
    asides = [frames.padding(random) for _ in range(count // 50)]
    requests = {shortened(text) for text in [*plain, *copies, *meanings, *asides] if text not in excluded}
    salads = [
        swapped(
            " ".join(sample(plain, random.choice([1] * 12 + [2, 2, 3, 8]), random)), random.uniform(0.3, 0.8)
        )
        for _ in range(round(SALADS_PER_REQUEST * count))
    ]
    return Texts(sorted(requests), messages, [text for text in salads if text not in excluded])


def shortened(text: str) -> str:
    return " ".join(text.split()[:MOST_WORDS])
