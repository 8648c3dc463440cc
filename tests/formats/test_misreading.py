"""Files that could be taken for something they are not."""

import json

import pytest

from tests.formats.files import examples, fixture, read, refusal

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
