"""From a text to the encoder's token ids, and how much of the text those can be trusted to carry."""

from collections.abc import Sequence
from typing import NamedTuple

import regex
from tokenizers import Encoding as Tokens
from tokenizers import Tokenizer

from intently_models.artifact.manifest import EncoderSpec
from intently_models.text.typos import Correction, Speller

# No text fits more characters than this into a token, on average, so the rest need not be tokenised.
CHARACTERS_PER_TOKEN = 12

_SYMBOLS = regex.compile(r"[\p{So}\p{Emoji_Modifier}\ufe0f]+")
_LETTER = regex.compile(r"\p{L}")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.VERSION1)


class TokenizedText(NamedTuple):
    source: str  # the text that `tokens` has offsets into
    tokens: Tokens
    content: slice  # the tokens that a matcher sees
    seen: str  # the start of the text, as far as it was read, with its emoji
    truncated: bool
    legibility: float  # the share of the characters that the encoder knows
    corrections: Sequence[Correction] = ()  # where `source` is not as it was typed


class TextReader:
    def __init__(self, tokenizer: Tokenizer, encoder: EncoderSpec, matcher_tokens: int) -> None:
        tokenizer.no_padding()
        tokenizer.enable_truncation(encoder.max_tokens)
        tokenizer.encode_special_tokens = True  # a user's "[SEP]" is text
        self.tokenizer = tokenizer
        self._encoder = encoder
        self._matcher_tokens = matcher_tokens
        self._unknown = {tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
        self._speller = Speller(encoder.common_words, tokenizer.get_vocab()) if encoder.common_words else None

    def read(self, text: str) -> TokenizedText:
        whole = " ".join(text.split())
        seen = whole[: self._encoder.max_tokens * CHARACTERS_PER_TOKEN]
        source = seen
        if not seen.isascii() and _LETTER.search(seen):
            # An emoji would turn the word that it touches into one unknown token.
            source = _SYMBOLS.sub(" ", seen)
        source, corrections = self._speller.correct(source) if self._speller else (source, [])
        tokens = self.tokenizer.encode(source)
        truncated = len(seen) < len(whole) or bool(tokens.overflowing)
        spans = tokens.offsets[1:-1]
        if truncated and spans:
            seen = seen[: spans[-1][1]]
        content = slice(1, 1 + min(max(1, len(spans)), self._matcher_tokens))
        legibility = self._legibility(source, tokens.ids, spans)
        return TokenizedText(source, tokens, content, seen, truncated, legibility, corrections)

    def _legibility(self, source: str, ids: list[int], spans: list[tuple[int, int]]) -> float:
        check_script = self._encoder.latin_only and not source.isascii()
        known = sum(
            end - start
            for token, (start, end) in zip(ids[1:-1], spans, strict=True)
            if token not in self._unknown and not (check_script and _OTHER_SCRIPT.search(source, start, end))
        )
        return known / max(1, sum(end - start for start, end in spans))
