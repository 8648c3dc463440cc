"""Putting a data set's queries into mails, and joining them in pairs."""

import textwrap
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from random import Random

from benchmarks.harness import Row

FEWEST_WORDS, MOST_WORDS = 60, 200


class Mails:
    def __init__(self, split: str) -> None:
        source = (files(__package__) / "padding.toml").read_text(encoding="utf-8")
        kinds = tomllib.loads(source.replace("\\n", "¶"))
        self._pieces = {
            kind: [line.replace("¶", "\n") for line in text.splitlines()] for kind, text in kinds.items()
        }
        self._joints = self._pieces.pop("joints")
        self._pieces = {kind: lines[split == "test" :: 2] for kind, lines in self._pieces.items()}
        self._random = Random(split)

    def around(self, query: str, quoted: str = "", words: int = 0) -> str:
        """Some mails have a footer, some quote an older one, and some are wrapped at 72 columns."""
        random, pieces = self._random, self._pieces
        words = words or random.randint(FEWEST_WORDS, MOST_WORDS)
        head, tail = (
            random.choice(pieces["greetings"]),
            [random.choice(pieces[kind]) for kind in ("closings", "signatures")],
        )
        if words > 100 and random.random() < 0.5:
            tail.append(random.choice(pieces["footers"]))
        if quoted and random.random() < 0.25:
            tail.append(f"On Mon, 3 Jun 2024 at 09:12, a customer wrote:\n> {quoted}")
        body: list[str] = []
        for sentence in random.sample(pieces["chat"], len(pieces["chat"])):
            if len(" ".join([head, query, *body, *tail, sentence]).split()) <= words:
                body.append(sentence)
        if query:
            sentence = query[0].upper() + query[1:] if random.random() < 0.7 else query
            body.insert(random.randint(0, len(body)), sentence if sentence[-1] in ".?!" else f"{sentence}.")
        cut = random.randint(0, len(body))
        paragraphs = [" ".join(part) for part in (body[:cut], body[cut:]) if part]
        if random.random() < 0.3:
            paragraphs = [textwrap.fill(paragraph, 72) for paragraph in paragraphs]
        return "\n\n".join([head, *paragraphs, *tail])

    def pairs(self, rows: Sequence[Row], count: int) -> list[tuple[str, set[str | None]]]:
        """Two queries of different classes in one text, with their labels."""
        joined: list[tuple[str, set[str | None]]] = []
        while len(joined) < count:
            first, second = self._random.sample(rows, 2)
            if first.label != second.label:
                text = self._random.choice(self._joints).format(a=first.text.rstrip(".?! "), b=second.text)
                joined.append((text, {first.label, second.label}))
        return joined
