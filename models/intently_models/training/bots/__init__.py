"""Made-up bots that a language model wrote line by line, in natural wording that templates lack.

The networks learn from those in `seen`. Only the head meets those in `held_out`, and so learns how far
to trust the networks on new text. A file has one text a line, in which `¶` is a line break:

- `language`, unless it is English.
- `near`: requests of the bot's field that no class covers. `far`: texts about other things.
- `classes.NAME`: a `description`, its owner's `examples`, users' `queries`, texts that `declines` it, and
  `mentions` of its action that do not ask for it. `[…]` is a text that a request carries.
- `messages`: `{NAME: …}` asks for a class, `{not NAME: …}` declines it, and `{~ …}` is the story around it.
  The rest is beside the point.
- `automatic`: adverts, notices and automatic replies on the classes' subjects.
- `conversations`: a user's turns, joined by `>>`. `{+ …}` continues the last request.
"""

import re
import tomllib
from collections.abc import Container, Iterator, Mapping
from importlib.resources import files
from typing import Any, Literal, NamedTuple

from intently_models.training.domains import Domain, Intent
from intently_models.training.messages.pieces import Piece, Pieces, follow_up, padding

STORY_RELEVANCE = 0.6
_MARKED = re.compile(r"\{(?:([~+]) |(not )?(\w+): )([^{}]*)\}")
_CARRIED = re.compile(r"[\[\]]")
_UNCOVERED = Intent("", [])


class WrittenBot(NamedTuple):
    domain: Domain  # its classes have both kinds of text as examples, and its out-of-scope texts are near
    owners_examples: dict[Intent, list[str]]
    far: list[str]
    queries: list[Pieces]
    declines: list[Pieces]
    mentions: list[Pieces]
    automatic: list[Pieces]
    messages: list[Pieces]
    conversations: list[list[Pieces]]


def read_bots(
    folder: Literal["seen", "held_out"], excluded: Container[str] = (), multilingual: bool = False
) -> list[WrittenBot]:
    """An English model gets no negation in another language, or it takes all it cannot read for one."""
    bots = []
    for path in sorted((files(__package__) / folder).iterdir(), key=lambda path: path.name):
        tables = tomllib.loads(path.read_text(encoding="utf-8"))
        bots.append(_bot(path.name, tables, excluded, multilingual or "language" not in tables))
    return bots


def _bot(name: str, tables: dict[str, Any], excluded: Container[str], with_negations: bool) -> WrittenBot:
    def lines(table: dict[str, Any], key: str) -> list[str]:
        texts = (line.strip().replace("¶", "\n") for line in table.get(key, "").splitlines())
        kept = (text for text in texts if with_negations or not (key == "declines" or "{not " in text))
        return [text for text in kept if text and _CARRIED.sub("", _MARKED.sub(r"\4", text)) not in excluded]

    def plain(table: dict[str, Any], key: str) -> list[str]:
        return [_CARRIED.sub("", text) for text in lines(table, key)]

    owners_examples, queries, declines, mentions = {}, [], [], []
    for label, table in tables["classes"].items():
        examples, negations = plain(table, "examples"), plain(table, "declines")
        intent = Intent(label, examples + plain(table, "queries"), table["description"], negations)
        owners_examples[intent] = examples
        queries += [list(_request(text, intent)) for text in lines(table, "queries")]
        declines += [[Piece(text, negated=True, hypothetical=None, intent=intent)] for text in negations]
        mentions += [[Piece(text, negated=None, hypothetical=True)] for text in plain(table, "mentions")]
    intents = {intent.name: intent for intent in owners_examples} | {"other": _UNCOVERED}
    return WrittenBot(
        Domain(name, list(owners_examples), plain(tables, "near")),
        owners_examples,
        plain(tables, "far"),
        queries,
        declines,
        mentions,
        [[padding(text)._replace(hypothetical=True)] for text in plain(tables, "automatic")],
        [_message(text, intents) for text in lines(tables, "messages")],
        [[_message(turn, intents) for turn in text.split(" >> ")] for text in lines(tables, "conversations")],
    )


def _request(text: str, intent: Intent) -> Iterator[Piece]:
    """Outside its brackets and inside them, in turn."""
    for place, part in enumerate(_CARRIED.split(text)):
        if part and place % 2:
            yield Piece(part, None, None, None, argument=True, hypothetical=None, intent=intent)
        elif part:
            yield Piece(part, excess=None, intent=intent)


def _message(text: str, intents: Mapping[str, Intent]) -> Pieces:
    pieces: Pieces = []
    end = 0
    for found in _MARKED.finditer(text):
        sign, is_declined, label, words = found.groups()
        pieces.append(padding(text[end : found.start()]))
        end = found.end()
        if sign == "+":
            pieces.append(follow_up(words))
        elif sign or is_declined:
            story = Piece(_CARRIED.sub("", words), STORY_RELEVANCE, excess=None, hypothetical=None)
            pieces.append(
                story if sign else story._replace(relevant=True, negated=True, intent=intents[label])
            )
        else:
            first, *rest = _request(words, intents[label])
            earlier = [piece for piece in pieces if piece.intent and piece.intent is not first.intent]
            starts = any(piece.asks for piece in earlier) or (None if earlier else False)
            pieces += [first._replace(starts=starts), *rest]
    return [piece for piece in [*pieces, padding(text[end:])] if piece.text]
