import csv
import io

import pytest

from tests.formats.files import examples, fixture, read, refusal, skipped

CLEAN = fixture("bank.csv").decode()
ROWS = list(csv.reader(io.StringIO(CLEAN)))
BANK = {
    "card_arrival": ["where is my card", "it has not come, café closed"],
    "no": ['she said "no"'],
    "007": ["call the agent"],
    "true": ["is that so"],
}


def saved(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


AS_SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "semicolons": saved(ROWS, delimiter=";"),
    "tabs": saved(ROWS, delimiter="\t"),
    "bars": saved(ROWS, delimiter="|"),
    "sep line": "sep=;\r\n" + saved(ROWS, delimiter=";"),
    "all quoted": saved(ROWS, quoting=csv.QUOTE_ALL),
    "space after the separator": saved(ROWS, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "reversed": saved([row[::-1] for row in ROWS]),
    "other columns": saved([["id", *ROWS[0], "message"]] + [[1, *row, "a; b"] for row in ROWS[1:]]),
    "trailing separator": saved([[*row, ""] for row in ROWS]),
    "title": "Exported: Monday, by the bank\n\n" + saved(ROWS, delimiter=";"),
    "title in brackets": "[Draft] intents,\n,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,\n  \n"),
    "two files joined": CLEAN + CLEAN,
}


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(text):
    dataset = read(text)
    assert examples(dataset) == BANK
    assert dataset.out_of_scope == []


@pytest.mark.parametrize(
    "header",
    [
        "Sentence,INTENT",
        "utterances ,Intent Name",
        "Utterance(s),intent_name",
        "example,Category",
        "QUERY,class",
    ],
)
def test_headers(header):
    assert examples(read(CLEAN.replace("text,label", header))) == BANK


def test_what_is_left_out_is_reported_with_its_line():
    dataset = read('My bot\ntext,label\n"two\nlines",a\n,a\nunsorted,\nhi,a\n hi ,a\n')
    assert examples(dataset) == {"a": ["two\nlines", "hi"]}
    assert list(skipped(dataset)) == ["line 1", "line 5", "line 6", "line 8"]
    assert "blank_labels" in skipped(dataset)["line 6"]


def test_blank_labels_mean_what_the_option_says():
    text = "label,text\ngreet,hi\n,hello\n"
    assert examples(read(text, blank_labels="above")) == {"greet": ["hi", "hello"]}
    assert read(text, blank_labels="out_of_scope").out_of_scope == ["hello"]


def test_ambiguous_columns_are_named_with_the_option():
    text = "text,intent,category\nhi,greet,small talk\n"
    assert "'intent', 'category'. Pass the option label_column" in refusal(text)
    assert examples(read(text, label_column="Category")) == {"small talk": ["hi"]}
    assert examples(read(text, label_column="2")) == {"greet": ["hi"]}
    assert "label_column is 'team'" in refusal(text, label_column="team")
    assert "same column" in refusal(text, label_column="text")


def test_watson_csv_has_no_header():
    dataset = read(fixture("watson.csv"))
    assert dataset.format == "watson_csv"
    assert examples(dataset) == {"greeting": ["hello", "good morning"], "goodbye": ["bye, then"]}


def test_labels_that_never_repeat_are_asked_about():
    text = "hello,greet\nbye,leave\n"
    assert "header=false" in refusal(text)
    assert examples(read(text, header=False)) == {"greet": ["hello"], "leave": ["bye"]}


@pytest.mark.parametrize(
    "header", ["Frage,Absicht", "text,team", "Customer Message,Queue", "Kunden Frage,Absicht"]
)
def test_an_unknown_header_never_becomes_an_example(header):
    text = f"{header}\nwo ist sie,karte\nsie fehlt,karte\n"
    assert "header=true" in refusal(text)
    text_column, label_column = header.split(",")
    expected = {"karte": ["wo ist sie", "sie fehlt"]}
    assert examples(read(text, header=True)) == expected
    assert examples(read(text, text_column=text_column, label_column=label_column)) == expected
    assert len(read(text, format="watson_csv").classes) == 2


@pytest.mark.parametrize("text", ["greet,hi there\ngreet,hello\n", "1,hi,greet\n2,yo,greet\n", "1,a\n2,a\n"])
def test_other_tables_without_a_header_need_their_columns(text):
    assert "text_column and label_column" in refusal(text)


def test_columns_by_number():
    dataset = read("greet,hi there\ngreet,hello\n", text_column="2", label_column="1")
    assert examples(dataset) == {"greet": ["hi there", "hello"]}


def test_tsv_without_quoting():
    dataset = read('text\tlabel\n"lost" is the word\ta\n"unclosed\tb\n')
    assert (dataset.format, examples(dataset)) == ("tsv", {"a": ['"lost" is the word'], "b": ['"unclosed']})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,label\nhi,a\nwell, hello,a\n", "line 3: the row has 3 cells"),
        ("text,label,note\nhi,a,\nwell, hello,a,\n", "line 3: the row has 4 cells"),
        ("hi,a\nyo,a\nwell, hello,a\n", "line 3: the row has 3 cells"),
        ('text,label\nhi,a\n"open,a\nyo,b\n', "line 3: a quotation mark is not closed"),
        ("text,label\nh\0i,a\n", "line 2: the text contains a NUL"),
        ("text,label\nhi,..\n", "line 2: '..' cannot name a class"),
        ("text,label\n", "holds no examples"),
        ("just a note\n", "not recognised"),
        ("", "empty"),
        ("```csv\ntext,label\nhi,a\n```", "code fence"),
    ],
)
def test_broken_files(text, message):
    assert message in refusal(text)


def test_an_encoding_that_is_not_unicode_is_never_guessed():
    data = CLEAN.encode("cp1252")
    assert "Save it as UTF-8" in refusal(data)
    assert examples(read(data, encoding="cp1252")) == BANK


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "klingon"},
        {"encoding": "zip"},
        {"encoding": "punycode"},
        {"delimiter": ";;"},
        {"format": "x"},
    ],
)
def test_bad_options_are_named(options):
    assert next(iter(options)) in refusal(CLEAN, **options)
