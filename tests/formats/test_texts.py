import json

import pytest

from intently.formats import FileError, ReadLimits, ReadOptions, read_texts
from tests.formats.files import workbook, zipped

TEXTS = ["hello, is anyone there", "où est ma carte", "no", "no", '"urgent" is an understatement']
LINES = "\n".join(TEXTS) + "\n"
QUOTED = ['"' + text.replace('"', '""') + '"' for text in TEXTS]
FILES = {
    "lines": LINES,
    "windows": "\ufeff" + LINES.replace("\n", "\r\n"),
    "utf-16": LINES.encode("utf-16"),
    "one column": "\n".join(["Message", *QUOTED]),
    "csv": "id,text,channel\n" + "".join(f"{n},{text},web\n" for n, text in enumerate(QUOTED)),
    "title": "Tickets of May\n\nid;Body\n" + "".join(f"{n};{text}\n" for n, text in enumerate(QUOTED)),
    "xlsx": workbook(Chats=[["when", "query"], *([1, text] for text in TEXTS)]),
    "json": json.dumps(TEXTS),
    "body": json.dumps({"texts": TEXTS}),
    "jsonl": "\n".join(json.dumps({"id": 1, "text": text}) for text in TEXTS),
}


def read(data, limits=None, **options):
    return read_texts(data.encode() if isinstance(data, str) else data, ReadOptions(**options), limits)


def refusal(data, limits=None, **options):
    with pytest.raises(FileError) as caught:
        read(data, limits, **options)
    return caught.value


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file_gives_the_same_texts_with_their_repeats(name):
    assert read(FILES[name]).texts == TEXTS


def test_blank_rows_are_reported():
    assert [entry.where for entry in read("one\n\ntwo\n \u200b\n").skipped] == ["line 2", "line 4"]


def test_a_comma_in_every_line_makes_no_table():
    lines = ["hi, my card is gone", "well, it came", "sorry, wrong chat"]
    assert read("\n".join(lines)).texts == lines


@pytest.mark.parametrize("first", ["[urgent] call me", "{oops} wrong chat", "version: which one is new"])
def test_a_first_line_may_look_like_markup(first):
    assert read(f"{first}\nand another\n").texts == [first, "and another"]


def test_a_table_with_unknown_names_is_asked_about():
    table = "nr,frage\n1,wo ist sie\n2,sie fehlt\n"
    error = refusal(table)
    assert (error.option, error.facts["choices"]) == ("text_column", ["nr", "frage"])
    assert read(table, text_column="frage").texts == ["wo ist sie", "sie fehlt"]
    assert read(table, text_column="2", header=True).texts == ["wo ist sie", "sie fehlt"]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ("", "empty_file"),
        ("text\n", "empty_file"),
        ("a\nb\nc\nd\n", "too_many_rows"),
        ("x" * 51, "text_too_long"),
        ("id,text\n1,well, hello\n2,hi\n3,ho\n", "extra_cells"),
        ("<!DOCTYPE html>\n<p>Sign in</p>", "web_page"),
        (zipped({"a.txt": "hi"}), "bad_file"),
    ],
)
def test_refusals(data, code):
    assert refusal(data, ReadLimits(examples=3, text_characters=50)).code == code


@pytest.mark.parametrize(
    "lines",
    [
        ["help, question", "my card, it is lost", "hello"],
        ["help,question", "my card,it is lost", "hello"],
        ["hello", "sorry; message", "it is late; very"],
        ["question, please", "my card, it is lost"],
        ["", "hi, my card is gone", "well, it came", "sorry, wrong chat"],
        ["Monday", *["hi, my card is gone"] * 20],
        ["From Monday on I am away", "Note: nobody is home"],
    ],
)
def test_no_sentence_is_cut(lines):
    assert read("\n".join(lines)).texts == [line for line in lines if line]


@pytest.mark.parametrize(
    "table", ["id, text\n1, hi\n2, ho\n", "nr, message\n1, hi\n2, ho\n", "who,text\nA,hi\nB,ho"]
)
def test_a_typed_table_is_still_one(table):
    assert read(table).texts == ["hi", "ho"]


def test_a_line_that_is_taken_for_a_header_is_reported():
    assert [entry.where for entry in read("question\nmy card\n").skipped] == ["line 1"]


def test_mail_is_read_with_its_subject():
    mails = [
        "From: ann@example.com\nSubject: Flat\n\nMy tyre.\nFrom now on I walk.\n>From here.\n",
        "From: bot@example.com\nAuto-Submitted: auto-replied\n\nI am away.\n",
        "From: bo@example.com\nContent-Type: text/html\n\n<p>A tandem</p>\n",
    ]
    box = read("".join(f"From MAILER-DAEMON Fri Jul  8 12:08:34 2011\n{mail}\n" for mail in mails))
    assert box.texts == ["Flat\n\nMy tyre.\nFrom now on I walk.\nFrom here.", "A tandem"]
    assert [entry.where for entry in box.skipped] == ["message 2, line 9"]
    assert read(mails[2]).texts == read(zipped({"in/a.eml": mails[2], "b.png": "?"})).texts == ["A tandem"]
    old_mac = f"From ann Fri Jul  8 12:08:34 2011\n{mails[2]}".replace("\n", "\r")
    assert read(old_mac).texts == read(old_mac.partition("\r")[2]).texts == ["A tandem"]
    broken = refusal(zipped({"a.eml": "Content-Type: multipart/mixed; boundary=x\n\nhi"}))
    assert (broken.where, broken.code, broken.facts["cause"]) == ("a.eml", "bad_mail", "broken")
