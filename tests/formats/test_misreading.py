"""Files that could be taken for something they are not."""

import csv
import io
import json
import random

import pytest

from intently.formats import FileError
from tests.formats.files import examples, fixture, read, refusal, workbook

ROWS = "a tandem for today,rent\ntwo bikes for a week,rent\nmy tyre is flat,repair\nthe chain slips,repair\n"


@pytest.mark.parametrize(
    "lines",
    [
        "hello, is the shop open\nmy tyre is flat\nthe chain slips\nwell, that was quick\nany tandems left\n",
        "hello, is the shop open\nsorry, I am late\nwell, that was quick\nyes, the red one\n",
        "my tyre is flat\nthe chain slips\n",
    ],
)
def test_lines_with_no_labels_are_sent_to_the_queries(lines):
    assert "POST /queries" in refusal(lines)


def test_labels_that_repeat_need_no_header():
    assert list(examples(read(ROWS))) == ["rent", "repair"]


@pytest.mark.parametrize("header", ["What the rider wrote,Desk that takes it", "Customer says,Queue"])
def test_a_header_in_unknown_words_is_asked_about(header):
    assert "header=true" in refusal(f"{header}\n{ROWS}")
    assert list(examples(read(f"{header}\n{ROWS}", header=True))) == ["rent", "repair"]


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (f'text,label\n"a tandem,rent\n{ROWS}', 2),
        (f'text,label\nhello,greet\n"a tandem,rent\n{ROWS}"one, two",rent\n', 3),
        ("nlu:\n- intent: rent\n  examples:\n  - a tandem\n      - two bikes\n", 4),
        ("<!DOCTYPE html>\n<html><body>\n<p>Sign in, please</p>\n<p>Or not, please</p></body></html>\n", 1),
        ("## intent:rent\n- a tandem\n<!-- from here on\n## intent:repair\n- flat tyre\n", 3),
        ("# rent\n- a {kind=tandem\n", 2),
    ],
)
def test_damage_is_refused_with_its_line(data, line):
    assert f"line {line}" in refusal(data).casefold()


def test_a_broken_clu_export_is_named_as_one():
    project = json.loads(fixture("clu.json"))
    project["assets"]["utterances"] = {"text": "a tandem"}
    message = refusal(json.dumps(project))
    assert "CLU" in message
    assert "utterances" in message


def test_what_excel_saves():
    table = "text\tlabel\nun café\torder\n"
    assert examples(read(table.encode("utf-16"))) == {"order": ["un café"]}
    assert "cp1252" in refusal(table.encode("cp1252"))
    assert examples(read(table.encode("cp1252"), encoding="cp1252")) == {"order": ["un café"]}


def test_labels_that_differ_only_in_spelling_stay_apart_with_a_warning():
    labels = ["refund", "REFUND", "refund.", "ｒｅｆｕｎｄ", "C", "C++"]
    dataset = read("text,label\n" + "".join(f"text {n},{label}\n" for n, label in enumerate(labels)))
    [warning] = dataset.warnings
    assert list(examples(dataset)) == labels
    assert "'refund', 'REFUND', 'refund.', 'ｒｅｆｕｎｄ' differ" in warning


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("columns", [("body", "desk"), ("2", "3")])
def test_whatever_a_csv_writer_wrote_is_read(delimiter, columns):
    rng = random.Random(delimiter)
    pieces = ['"', '""', "\n", "\r\n", ",", ";", "\t", "|", "word", "a,b,c", "x;y;z", " ", "\x85"]
    for _ in range(60):
        texts = [f"t{n} {''.join(rng.choices(pieces, k=rng.randint(0, 12)))}." for n in range(8)]
        file = io.StringIO()
        csv.writer(file, delimiter=delimiter).writerows(
            [["id", "body", "desk"], *([n, text, "rent"] for n, text in enumerate(texts))]
        )
        dataset = read(file.getvalue(), text_column=columns[0], label_column=columns[1], header=True)
        assert examples(dataset) == {"rent": texts}


def test_the_columns_are_asked_for_one_after_the_other():
    table = "Customer wrote,Reason,Agent\n" + ROWS.replace("\n", ",Ann\n")
    assert "text_column and label_column" in refusal(table)
    with pytest.raises(FileError) as caught:
        read(table, text_column="Customer wrote")
    assert (caught.value.option, caught.value.facts["choices"]) == ("label_column", ["Reason", "Agent"])


@pytest.mark.parametrize("names", [["Example 1", "Example 2"], ["utterance", "utterance_2"]])
def test_a_class_in_each_row(names):
    rows = [["Intent", *names], ["rent", "a tandem", "a bike", "a trike"], ["repair", "flat tyre"]]
    for data in (workbook(A=rows), "".join(",".join(row) + "\n" for row in rows)):
        assert examples(read(data)) == {"rent": rows[1][1:], "repair": ["flat tyre"]}


@pytest.mark.parametrize("character", "\x85\u2028\u2029")
def test_a_unicode_line_break_in_yaml_is_part_of_the_text(character):
    text = f"wait{character}for me"
    for form in (f"|\n    - {text}", f"\n  - text: {text}", f'\n  - text: "{text}"'):
        assert examples(read(f"nlu:\n- intent: wait\n  examples: {form}\n")) == {"wait": [text]}


FUNCTION = {"type": "function", "name": "rent", "description": "Book.", "parameters": {}}


@pytest.mark.parametrize(
    "tools",
    [
        [{"type": "namespace", "name": "shop", "description": "The shop", "tools": [FUNCTION]}],
        {"type": "namespace", "name": "shop", "tools": [FUNCTION]},
        {"model": "m", "input": "hi", "text": {"format": {"type": "text"}}, "tools": [FUNCTION]},
        {"messages": [{"role": "user", "content": "hi"}], "tools": [FUNCTION]},
        [
            {"type": "web_search_20250305", "name": "web"},
            {"name": "rent", "description": "Book.", "input_schema": {}},
        ],
        {"tools": [{"name": "rent", "title": "Book.", "inputSchema": {}}]},
        {"tools": [{"name": "rent", "annotations": {"title": "Book."}, "inputSchema": {}}]},
    ],
)
def test_lists_of_tools(tools):
    *others, rent = read(json.dumps(tools)).classes
    assert (rent.name, rent.description) == ("rent", "Book.")
    assert [other.name for other in others] in ([], ["web"])


def test_two_namespaces_may_have_a_function_of_one_name():
    spaces = [{"type": "namespace", "name": name, "tools": [FUNCTION]} for name in ("bikes", "boats")]
    assert list(examples(read(json.dumps(spaces)))) == ["rent", "boats.rent"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"%PDF-1.7\n1 0 obj", "a PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0", "a picture"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "a picture"),
        (b"\1\2\3\4", "binary"),
        (
            b'language: "en"\nintents:\n  On:\n    data:\n      - sentences:\n          - "turn on {name}"\n',
            "Home Assistant",
        ),
        (b"From: ann@example.com\nSubject: hi\n\nhello\n", "mail"),
    ],
)
def test_another_kind_of_file_is_named(data, words):
    message = refusal(data)
    assert words in message
    assert "Dialogflow" not in message
    assert "Rasa" not in message


@pytest.mark.parametrize("label", ["out of scope", "Out-of-Scope", "OOS", "(out_of_scope)"])
def test_a_label_such_as_out_of_scope_is_pointed_out(label):
    table = f"text,label\na tandem,rent\na joke,{label}\n"
    assert read(table).ambiguous_labels == [label]
    kept, moved = (read(table, out_of_scope_label=meaning) for meaning in ("class", "out_of_scope"))
    assert (list(examples(kept)), kept.ambiguous_labels, kept.warnings) == (["rent", label], [], [])
    assert (list(examples(moved)), moved.out_of_scope) == (["rent"], ["a joke"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("text,label\n", "nothing_read"),
        ("intents:\n- greet\n", "unrelated_file"),
        (workbook(A=[]), "empty_workbook"),
    ],
    ids=["header", "domain", "workbook"],
)
def test_files_with_no_examples_differ_in_their_cause(data, cause):
    with pytest.raises(FileError) as caught:
        read(data)
    assert (caught.value.code, caught.value.facts["cause"]) == ("no_examples", cause)
