"""What counts as a term for BM25, in any language and with no dictionary."""

import unicodedata

import regex

# Scripts without spaces. Korean has them, but glues particles to its words.
_SYLLABLE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}]")
_UNSPACED_LETTER = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_UNSPACED = f"[{_SYLLABLE.pattern}{_UNSPACED_LETTER.pattern}]"
_TOKEN = regex.compile(
    rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]*"
    rf"|[{_UNSPACED}--\p{{P}}]+"
    r"|\p{Regional_Indicator}{2}|[\p{Extended_Pictographic}\p{So}\p{Sc}]",
    regex.VERSION1,
)
# Accents, Arabic vowel signs and invisible characters, all of which writers leave out at will.
_OPTIONAL = regex.compile(r"[\u0300-\u036f\u064b-\u0652\p{Default_Ignorable_Code_Point}]")


def terms(text: str) -> list[str]:
    """Each word with its first three and five letters, which stand in for a stemmer and forgive many typos.

    Scripts without spaces give character n-grams. An emoji is a term.
    """
    plain = unicodedata.normalize("NFC", _OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold()))
    return [term for token in _TOKEN.findall(plain) for term in _token_terms(token)]


def _token_terms(token: str) -> tuple[str, ...]:
    if not token.isascii():
        if _SYLLABLE.match(token):
            return (*token, *_ngrams(token, 2))
        if _UNSPACED_LETTER.match(token):
            return _ngrams(token, 3) or (token,)
    if len(token) <= 3 or token.isdigit():
        return (token,)
    return (token[:3], token) if len(token) <= 5 else (token[:3], token[:5], token)


def _ngrams(token: str, n: int) -> tuple[str, ...]:
    return tuple(token[start : start + n] for start in range(len(token) - n + 1))
