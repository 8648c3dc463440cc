import re

from intently.formats.errors import FileError, UnrelatedFileError, listed, quoted

NAMED_LOCALE = re.compile(r"(?:^|[./])([a-z]{2}-[A-Za-z]{2})\.\w+$")


def choose_languages(present: set[str], wanted: str | None) -> set[str]:
    """Those of an export's languages to read. `en-us` finds `en_US`; so does `en`, unless `en` is there."""
    if not present or (wanted or "").casefold() == "all" or (wanted is None and len(present) == 1):
        return present
    chosen = _matching(present, wanted) if wanted is not None else set()
    if chosen:
        return chosen
    problem = "it is ambiguous which language to read"
    if wanted is not None:
        problem = f"there are no examples in the language {quoted(wanted)}"
    raise FileError(
        "",
        f"{problem}. The export has {listed(sorted(present))}. "
        "Pass the option language with one of them, or with all.",
        option="language",
        choices=[*sorted(present), "all"],
    )


def check_language(name: str, language: object, wanted: str | None) -> None:
    """For a file in one language. In a folder with a file for each, the others are skipped."""
    if not wanted or wanted.casefold() == "all" or not isinstance(language, str):
        return
    if not _matching({language}, wanted):
        raise UnrelatedFileError(name, f"{other_language(language)}.", option="language", choices=[language])


def language_in_name(name: str) -> str | None:
    """As in `models/en-US.json` and `main.de-de.lu`."""
    match = NAMED_LOCALE.search(name)
    return match[1] if match else None


def other_language(language: str) -> str:
    return f"it is in {quoted(language)} (to import it, set the option language to that, or to all)"


def _matching(present: set[str], wanted: str) -> set[str]:
    code = _code(wanted)
    exact = {language for language in present if _code(language) == code}
    return exact or {language for language in present if _code(language).startswith(code + "-")}


def _code(language: str) -> str:
    return language.strip().casefold().replace("_", "-")
