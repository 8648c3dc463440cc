import unicodedata
from random import Random

from intently.spans import with_spans_as_sent
from intently.text import normalize
from intently_models.engine.answer import Answer, Requested

WORDS = ["cafe\u0301", "caf\u00e9", "\u1112\u1161\u11ab", "\u0958", "e\u0323\u0302", "\U0001f64f", "plain"]


def test_a_span_names_the_same_words_in_the_text_as_it_was_sent():
    random = Random(0)
    for _ in range(300):
        before, part, after = (" ".join(random.choices(WORDS, k=random.randint(1, 4))) for _ in range(3))
        sent = random.choice(["", " \r\n", "\ufeff"]) + f"{before} {part} {after}" + random.choice(["", "\n"])
        clean, start = normalize(sent), len(normalize(before)) + 1
        span = (start, start + len(unicodedata.normalize("NFC", part)))
        intent = Requested(label="a", confidence=1, metadata=None, span=span)

        answer = Answer.model_construct(span=(0, len(clean)), intents=[intent])
        moved = with_spans_as_sent(answer, sent, clean)

        assert sent[slice(*moved.intents[0].span)] == part
        assert moved.span == (0, len(sent))
