"""The files of labelling tools and of data sets."""

import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from intently.formats import ReadLimits, read_texts
from tests.formats.files import examples, fixture, read, refusal, skipped, workbook, zipped

SHOP = {"rent": ["rent a bike in Malmö", "one tandem, please"], "repair": ["my tyre is flat"]}


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, compression="zstd")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "format", "reasons"),
    [
        ("bikes.parquet", "parquet", ["no label"]),
        ("folders", "folders", ["no .txt or .eml file in a class's folder"]),
        ("prodigy.jsonl", "prodigy", ["'reject'", "'ignore'"]),
        ("spacy.jsonl", "spacy", ["no label"]),
        ("doccano.jsonl", "doccano", ["no label"]),
        ("label_studio.json", "label_studio", ["disagree", "no annotation"]),
        ("chat.jsonl", "chat", ["no reply"]),
        ("routes.json", "semantic_router", []),
        ("routes.yaml", "semantic_router", []),
        ("dialogflow_cx.csv", "dialogflow_cx", []),
    ],
)
def test_each_gives_the_same_examples_and_reports_the_rest(name, format, reasons):
    data = fixture(name)
    for dataset in (
        read(data),
        read(data, format=format),
        read(data if name == "folders" else zipped({name: data})),
    ):
        assert (dataset.format, examples(dataset), dataset.out_of_scope) == (format, SHOP, [])
        assert all(why in entry.why for why, entry in zip(reasons, dataset.skipped, strict=True))


@pytest.mark.parametrize("options", [{"format": "jsonl"}, {"text_column": "text", "label_column": "label"}])
def test_no_option_makes_a_rejected_label_an_example(options):
    rows = [{"text": "a", "label": "x", "answer": "Reject "}, {"text": "b", "label": "x", "answer": "accept"}]
    assert examples(read(lines(*rows), **options)) == {"x": ["b"]}
    assert examples(read("text,label,answer\na,x,reject\nb,x,accept\n")) == {"x": ["b"]}


def test_dialogflow_cxs_columns_may_be_moved_and_added_to():
    table = "Note,Phrase,Intent Display Name,Language\n"
    table += "x,a (red)[@sys.color, c] bike,rent,EN\n,a trike,,\n,flat,repair,en\n"
    assert examples(read(table)) == {"rent": ["a red bike", "a trike"], "repair": ["flat"]}


def test_spacy_has_several_labels_or_none():
    pairs = [["both", {"cats": {"a": 1, "b": "1.0"}}], ["neither", {"cats": {"a": 0, "b": 0}}]]
    dataset = read(json.dumps(pairs))
    assert (examples(dataset), dataset.out_of_scope) == ({"a": ["both"], "b": ["both"]}, ["neither"])
    assert dataset.multi_label


def test_label_studio_asks_for_the_text_and_for_the_question():
    results = [{"from_name": name, "value": {"choices": [name * 2]}} for name in "ab"]
    task = json.dumps([{"data": {"x": "one", "y": "two"}, "annotations": [{"result": results}]}])
    assert "label_column" in refusal(task)
    assert "text_column" in refusal(task, label_column="b")
    assert examples(read(task, label_column="b", text_column="y", subject_column="x")) == {
        "bb": ["one\n\ntwo"]
    }


def test_replies_that_do_not_repeat_are_asked_about():
    chats = lines(
        *(
            {"messages": [{"role": "user", "content": q}, {"role": "assistant", "content": q * 2}]}
            for q in "abc"
        )
    )
    assert "format=chat" in refusal(chats)
    assert list(examples(read(chats, format="chat"))) == ["aa", "bb", "cc"]


@pytest.mark.parametrize(
    "data",
    [
        fixture("routes.yaml"),
        '{"name": "repair", "utterances": ["a"], "description": "Report a fault.", "score_threshold": 0.3}',
        "- name: repair\n  description: Report a fault.\n  score_threshold: 0.3\n  utterances:\n  - a\n",
    ],
)
def test_a_routes_threshold_is_left_out_with_a_word(data):
    dataset = read(data)
    assert [(c.description, c.threshold) for c in dataset.classes][-1] == ("Report a fault.", None)
    assert "cosine" in dataset.warnings[0]


@pytest.mark.parametrize(
    "data",
    [
        lines({"id": "1", "label": 48, "label_text": "alarm_set", "text": "wake me"}),
        lines({"text": "wake me", "labels": [48], "labels_text": ["alarm_set"]}),
        "label,label_text,text\n48,alarm_set,wake me\n",
        parquet(label=[48], label_text=["alarm_set"], text=["wake me"]),
        parquet(text=["wake me"], label=[["alarm_set"]]),
    ],
    ids=["jsonl", "lists", "csv", "parquet", "parquet lists"],
)
def test_a_labels_name_beats_its_number(data):
    assert examples(read(data)) == {"alarm_set": ["wake me"]}


@pytest.mark.parametrize(
    "data",
    [
        "Subject,Body,Label\nFlat,My tyre,repair\nTandem,,rent\n",
        lines({"subject": "Flat", "body": "My tyre", "label": "repair"}, {"body": "Tandem", "label": "rent"}),
        workbook(A=[["subject", "text", "label"], ["Flat", "My tyre", "repair"], [None, "Tandem", "rent"]]),
        parquet(subject=["Flat", None], text=["My tyre", "Tandem"], label=["repair", "rent"]),
    ],
    ids=["csv", "jsonl", "xlsx", "parquet"],
)
def test_a_subject_is_read_with_its_text(data):
    assert examples(read(data, subject_column="subject")) == {
        "repair": ["Flat\n\nMy tyre"],
        "rent": ["Tandem"],
    }
    assert "subject_column is 'title'" in refusal(data, subject_column="title")


def test_a_file_in_a_class_folder_is_one_text_and_test_data_stays_out():
    files = {"x/train/a/1.txt": "one,\r\ntwo", "x/train/b/7": "three", "x/test/a/1.txt": "four"}
    dataset = read(zipped(files | {"__MACOSX/x/train/a/._1.txt": "\0", "x/.DS_Store": "\0"}))
    assert examples(dataset) == {"a": ["one,\ntwo"], "b": ["three"]}
    assert skipped(dataset) == {"x/test/a/1.txt": "it is test data"}
    tables = zipped({"en/data.txt": "text,label\nhi,greet\n", "de/data.txt": "text,label\nhallo,greet\n"})
    assert examples(read(tables)) == {"greet": ["hallo", "hi"]}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (fixture("bikes.parquet")[:-20], "Parquet file is damaged"),
        (zipped({"a/1.txt": "fine", "b/1.eml": "no headers"}), "b/1.eml: this is no mail"),
        (lines({"text": "a", "label": {}, "answer": "accept"}), "line 1: 'label' must be one text"),
        (
            lines({"text": "a", "cats": {"x": 1}}, {"text": "b", "cats": {"x": "yes"}}),
            "line 2: the category 'x'",
        ),
        (lines({"text": "a", "label": ["x"]}, {"text": "b", "label": [[0, 1, "PER"]]}), "line 2, label[0]"),
        (
            '[{"data": {"text": "a"}, "annotations": [{"result": 1}]}]',
            "annotations[0]: 'result' must be a list",
        ),
        (lines({"messages": [{"role": "user"}]}, {"messages": "hi"}), "line 2: 'messages' must be a list"),
        (
            '{"routes": [{"name": "a", "utterances": ["b"]}, {"utterances": []}]}',
            "routes[1]: 'name' is missing",
        ),
        ("Intent Display Name,Language,Phrase\n,,hello\n", "line 2: the phrase follows no intent"),
    ],
    ids=range(9),
)
def test_a_broken_file_gets_its_cause_and_place(data, words):
    assert words in refusal(data)


def test_parquet_that_unpacks_past_a_limit():
    repeated = pa.DictionaryArray.from_arrays([0] * 2000, ["x" * 50_000])
    for texts in (repeated, repeated.cast(pa.string())):
        data = parquet(text=texts, label=["a"] * 2000)
        assert len(data) < 10_000
        assert "larger than 10 MB" in refusal(data, ReadLimits(unpacked_bytes=10 * 2**20), status=413)
    assert "more than 400,000 rows" in refusal(parquet(text=pa.nulls(5_000_000, pa.string())))


def test_parquet_as_queries():
    assert read_texts(fixture("bikes.parquet")).texts[2:] == ["my tyre is flat", "the chain slips"]
