import codecs

# Python's codecs that are no file's encoding. Punycode takes quadratic time.
_NOT_CHARSETS = {"punycode", "idna", "unicode-escape", "raw-unicode-escape", "undefined"}


def is_charset(name: str) -> bool:
    """Whether bytes may be decoded by this name, which a user gave."""
    try:
        return codecs.lookup(name).name not in _NOT_CHARSETS and bool("a".encode(name))
    except (LookupError, ValueError):
        return False
