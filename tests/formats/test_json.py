import json

import pytest

from intently.formats import DatasetClass
from tests.formats.files import examples, fixture, read, refusal, skipped

LINES = fixture("rows.jsonl").decode()
ROWS = [json.loads(line) for line in LINES.splitlines()]
CARD_LOST = {"description": "A card has gone missing", "threshold": 0.7, "metadata": {"queue": "cards"}}


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n \r\n"),
        LINES + "\ufeff" + LINES,
        json.dumps(ROWS, indent=2),
        json.dumps({"examples": ROWS}),
        LINES.replace('"text"', '"Sentence"').replace('"label"', '"category"'),
    ],
)
def test_rows(text):
    dataset = read(text)
    assert examples(dataset) == {
        "card_arrival": ["where is my card"],
        "7": ["call the café"],
        "true": ["is that so"],
    }
    assert dataset.out_of_scope == ["what is the weather"]
    assert dataset.settings is None


def test_keys_can_be_chosen():
    text = '{"q": "hi", "team": "greet"}'
    assert "text_column" in refusal(text)
    assert examples(read(text, text_column="q", label_column="team")) == {"greet": ["hi"]}


def test_the_body_of_post_classes():
    assert read(fixture("classes.json")).classes == [
        DatasetClass("card_lost", ["I lost my card", "left it in a café"], **CARD_LOST),
        DatasetClass("opening_hours", [], "When a branch is open"),
    ]
    assert examples(read('{"name": "greet", "examples": [{"id": 1, "text": "hi"}]}')) == {"greet": ["hi"]}


def test_version_1_of_the_full_export_stays_readable():
    dataset = read(fixture("export_v1.json"))
    assert dataset.classes == [
        DatasetClass("card_lost", ["I lost my card"], **CARD_LOST),
        DatasetClass("تحية"),
    ]
    assert dataset.out_of_scope == ["what is the weather"]
    assert dataset.settings == {
        "threshold": 0.4,
        "retriever": "hybrid",
        "log_queries": True,
        "log_retention_days": 7,
    }


def test_settings_are_checked():
    export = fixture("export_v1.json").decode()
    assert "settings: the retriever cannot be used" in refusal(export.replace("hybrid", "magic"))
    assert skipped(read(export.replace("retriever", "colour"))) == {
        "settings": "the setting 'colour' is unknown"
    }


def test_a_newer_export_is_refused():
    assert "format_version 2, from a newer Intently" in refusal('{"format_version": 2, "groups": {}}')


def test_blank_texts_and_labels_are_reported():
    dataset = read(
        LINES + '{"text": null, "label": "a"}\n{"text": "\\u200b", "label": "a"}\n{"text": "b", "label": ""}'
    )
    assert list(skipped(dataset)) == ["line 5", "line 6", "line 7"]
    assert "a" not in examples(dataset)


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        ('{"text": "hi", "label": }', "line 5, column 25: this is not valid JSON"),
        ('{"text": "hi", "label": "a"\n{"text": "yo", "label": "a"}', "starts on line 5"),
        ('{"text": "hi", "label": "a",}', "a comma follows the last item"),
        ("// a note", "JSON has no comments"),
        ('{"text": "hi"}', "line 5: the row has no 'label'"),
        ('{"text": "hi", "label": ["a", "b"]}', "line 5: 'label' must be one text"),
        ('{"text": "hi", "label": NaN}', "NaN is not a JSON value"),
        ('{"text": "hi", "text": "yo", "label": "a"}', "'text' stands twice"),
        ('{"text": "\\ud83d", "label": "a"}', "line 5: the text contains a lone surrogate"),
        ('"hi"', "line 5: expected an object"),
        ('{"name": "a", "threshold": 2}', "line 5: the threshold cannot be used"),
        ('{"name": "a", "metadata": [1e999]}', "line 5: the metadata cannot be used"),
        ('{"name": "a", "examples": "hi"}', "'examples' must be a list"),
    ],
)
def test_a_broken_line_is_named(last_line, message):
    assert message in refusal(LINES + last_line)


def test_a_broken_item_is_named():
    assert "line 1, item 2: the row has no 'text'" in refusal(json.dumps([ROWS[0], {"label": "a"}]))
    assert "not valid JSON" in refusal(json.dumps(ROWS)[:-1])
    assert "no examples" in refusal("[]")
