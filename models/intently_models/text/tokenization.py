"""From a text to the encoder's token ids, and how much of the text those can be trusted to carry."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import regex
from tokenizers import Encoding as Tokens
from tokenizers import Tokenizer

from intently_models.artifact.manifest import EncoderSpec
from intently_models.text.typos import Correction, Speller

# No text fits more characters than this into a token, on average, so the rest need not be tokenised.
CHARACTERS_PER_TOKEN = 12
MOST_CHARACTERS = 512 * CHARACTERS_PER_TOKEN

_SYMBOLS = regex.compile(r"[\p{So}\p{Emoji_Modifier}\ufe0f]+")
_VISIBLE = re.compile(r"\S")  # as `str.split` sees it
_LETTER = regex.compile(r"\p{L}")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.VERSION1)


class TokenizedText(NamedTuple):
    source: str  # the text that `tokens` has offsets into
    tokens: Tokens
    content: slice  # the tokens that a matcher sees
    truncated: bool
    known_share: float  # the share of the characters that the encoder knows
    corrections: Sequence[Correction] = ()  # where `source` is not as it was typed


def _loses_symbols(text: str) -> bool:
    """An emoji would turn the word that it touches into one unknown token."""
    return not text.isascii() and bool(_LETTER.search(text))


class TextReader:
    def __init__(self, tokenizer: Tokenizer, encoder: EncoderSpec, matcher_tokens: int) -> None:
        tokenizer.no_padding()
        tokenizer.enable_truncation(encoder.max_tokens)
        tokenizer.encode_special_tokens = True  # a user's "[SEP]" is text
        self.tokenizer = tokenizer
        self._encoder = encoder
        self._matcher_tokens = matcher_tokens
        self._unknown = {tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
        self.speller = Speller(encoder.common_words, tokenizer.get_vocab()) if encoder.common_words else None

    def read(self, text: str) -> TokenizedText:
        whole = " ".join(text.split())
        seen = whole[: self._encoder.max_tokens * CHARACTERS_PER_TOKEN]
        source = seen
        if _loses_symbols(seen):
            source = _SYMBOLS.sub(" ", seen)
        source, corrections = self.speller.correct(source) if self.speller else (source, [])
        tokens = self.tokenizer.encode(source)
        truncated = len(seen) < len(whole) or bool(tokens.overflowing)
        spans = tokens.offsets[1:-1]
        content = slice(1, 1 + min(max(1, len(spans)), self._matcher_tokens))
        known_share = self._known_share(source, tokens.ids, spans)
        return TokenizedText(source, tokens, content, truncated, known_share, corrections)

    def token_spans(self, text: str, read: TokenizedText) -> list[tuple[int, int]]:
        """Where in the text each token stands, but for the two that enclose them all."""
        places = [found.start() for found in islice(_VISIBLE.finditer(text), MOST_CHARACTERS)]
        if _loses_symbols(" ".join(text.split())[: self._encoder.max_tokens * CHARACTERS_PER_TOKEN]):
            places = [place for place in places if not _SYMBOLS.match(text[place])]
        # Spaces aside, the source differs from the text in its corrected words alone.
        corrected = {one.start: one for one in read.corrections}
        origins: list[tuple[int, int]] = []
        used = 0
        while len(origins) < len(read.source) and used < len(places):
            if word := corrected.get(len(origins)):
                origins += [(places[used], places[used] + len(word.typed))] * (word.end - word.start)
                used += len(word.typed)
            else:
                origins.append((places[used], places[used] + 1))
                used += read.source[len(origins) - 1] != " "
        origins = origins or [(0, len(text))]
        last = len(origins) - 1
        return [
            (origins[min(start, last)][0], origins[min(max(start, end - 1), last)][1])
            for start, end in read.tokens.offsets[1:-1]
        ]

    def _known_share(self, source: str, ids: list[int], spans: list[tuple[int, int]]) -> float:
        check_script = self._encoder.latin_only and not source.isascii()
        known = sum(
            end - start
            for token, (start, end) in zip(ids[1:-1], spans, strict=True)
            if token not in self._unknown and not (check_script and _OTHER_SCRIPT.search(source, start, end))
        )
        return known / max(1, sum(end - start for start, end in spans))
