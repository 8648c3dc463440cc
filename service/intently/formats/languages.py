from intently.formats.errors import FileError, listed, quoted


def choose_languages(present: set[str], wanted: str | None) -> set[str]:
    """Those of an export's languages to read. `en-us` finds `en_US`; so does `en`, unless `en` is there."""
    if not present or (wanted or "").casefold() == "all" or (wanted is None and len(present) == 1):
        return present
    choose = f"The export has {listed(sorted(present))}. Pass language with one of them, or language=all."
    if wanted is None:
        raise FileError("", f"it is ambiguous which language to read. {choose}")
    code = _code(wanted)
    chosen = {language for language in present if _code(language) == code}
    chosen = chosen or {language for language in present if _code(language).startswith(code + "-")}
    if not chosen:
        raise FileError("", f"there are no examples in the language {quoted(wanted)}. {choose}")
    return chosen


def other_language(language: str) -> str:
    return f"it is in {quoted(language)} (pass that as language, or language=all, to import it)"


def _code(language: str) -> str:
    return language.strip().casefold().replace("_", "-")
