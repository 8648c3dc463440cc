"""Azure's conversational language understanding, LUIS's successor: a project, or its utterances alone."""

from collections.abc import Iterable
from typing import Any

from intently.formats.collector import Collector
from intently.formats.errors import quoted
from intently.formats.json_values import as_object, objects, scalar
from intently.formats.languages import choose_languages
from intently.formats.luis import add_intent, add_utterance


def is_clu(document: dict[str, Any]) -> bool:
    return isinstance(document.get("assets"), dict) and "utterances" in document["assets"]


def is_clu_utterance(value: Any) -> bool:
    return isinstance(value, dict) and "text" in value and "intent" in value and "label" not in value


def read_clu(name: str, document: dict[str, Any], out: Collector) -> None:
    assets = document["assets"]
    for where, intent in objects(name, assets, "intents"):
        add_intent(where, scalar(where, intent, "category"), intent.get("description"), out)
    project = document.get("metadata")
    language = project.get("language") if isinstance(project, dict) else None
    read_clu_utterances(objects(name, assets, "utterances"), out, language)


def read_clu_utterances(rows: Iterable[tuple[str, Any]], out: Collector, default: object = None) -> None:
    def language_of(utterance: dict[str, Any]) -> str:
        return str(utterance.get("language") or default or "")

    utterances: Iterable[tuple[str, dict[str, Any]]] = ((at, as_object(at, value)) for at, value in rows)
    chosen = None
    # One CLU model serves all of a project's languages, so all are read unless one is asked for.
    if out.options.language:
        utterances = list(utterances)
        languages = {language_of(utterance) for _, utterance in utterances} - {""}
        chosen = choose_languages(languages, out.options.language) | {""}
    for where, utterance in utterances:
        if str(utterance.get("dataset")).casefold() == "test":
            out.skip(where, "it belongs to the test set")
        elif chosen is not None and language_of(utterance) not in chosen:
            out.skip(where, f"its language is {quoted(language_of(utterance))}")
        else:
            add_utterance(where, utterance, out)
