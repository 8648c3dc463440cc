"""`intently classify --input`."""

import csv
import json
import os
from types import SimpleNamespace
from unittest import mock

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from intently import Classifier
from intently.cli import app
from intently.formats import ReadLimits, ReadOptions
from intently.labelling.inputs import open_input
from intently.labelling.outputs import WRITERS
from intently.labelling.run import BATCH_ROWS, label_table
from tests.formats.files import workbook
from tests.support.bank import BANK

(LABEL, (TEXT, *_)), (OTHER_LABEL, (OTHER, *_)), *_ = BANK.items()
FORMULA = '=HYPERLINK("x")\r\nsecond line'
ROWS = [["id", "body", "Label"], ["007", TEXT, "-5"], ["2", "", " old "], ["3", OTHER, FORMULA]]
ADDED = ["intently_label", "intently_confidence", "intently_reason"]


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    classifier, path = Classifier(BANK), tmp_path_factory.mktemp("classes") / "bank.json"
    classifier.save(path)
    yield path  # the classifier keeps the model loaded


def run(*arguments):
    with mock.patch.dict(os.environ):
        return CliRunner().invoke(app, list(map(str, arguments)))


def labelled(source, *flags):
    out = source.with_name("out.jsonl")
    result = run("classify", "--input", source, "--out", out, *flags)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in out.read_text().splitlines()]


def write_table(path):
    table = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    match path.suffix:
        case ".csv" | ".tsv":
            table.to_csv(path, index=False, sep=";" if path.suffix == ".csv" else "\t", encoding="utf-16")
        case ".jsonl" | ".json":
            table.to_json(path, orient="records", lines=path.suffix == ".jsonl")
        case ".parquet":
            table.to_parquet(path)
        case ".xlsx":
            table.to_excel(path, index=False, engine_kwargs={"options": {"strings_to_formulas": False}})
    return path


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx"])
def test_every_row_and_column_stays_in_every_format(classes, tmp_path, suffix):
    source, out = write_table(tmp_path / f"in{suffix}"), tmp_path / f"labelled{suffix}"
    result = run("classify", "--input", source, "--out", out, "--classes", classes)
    assert "3 rows" in result.output
    assert "labelled 2, no label 0, errors 1" in result.output
    rows = labelled(out, "--classes", classes)
    assert list(rows[0])[:6] == ROWS[0] + ADDED
    assert [[row[name] for name in ROWS[0]] for row in rows] == ROWS[1:]
    assert [row["intently_label"] or None for row in rows] == [LABEL, None, OTHER_LABEL]
    assert rows[1]["intently_reason"].startswith("error: the text is blank")


def test_a_spreadsheet_runs_no_cell(classes, tmp_path):
    out = tmp_path / "out.csv"
    run("classify", "--input", write_table(tmp_path / "in.jsonl"), "--out", out, "--classes", classes)
    with out.open(encoding="utf-8-sig", newline="") as file:
        assert [row[2] for row in csv.reader(file)] == ["Label", "-5", " old ", f"'{FORMULA}"]


def test_parquet_keeps_its_types(classes, tmp_path):
    table = pa.table({"n": range(300), "text": pa.array([TEXT, None, None] * 100).dictionary_encode()})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=70)
    run(
        "classify",
        "--input",
        tmp_path / "in.parquet",
        "--out",
        tmp_path / "out.parquet",
        "--classes",
        classes,
    )
    out = pq.read_table(tmp_path / "out.parquet")
    assert out.select(["n", "text"]).to_pylist() == table.to_pylist()
    assert out["label"].to_pylist() == [LABEL, None, None] * 100


@pytest.mark.parametrize(
    ("content", "errors"),
    [
        (f"id,text\n1,a,b\n\n3,a\0b\n4,{TEXT}\n", ["3 cells", "blank", "NUL"]),
        (f'{{"text": broken\n{{"text": [1]}}\n{{}}\n{{"text": "{TEXT}"}}', ["JSON", "a list", "blank"]),
        (f"{'a' * 100_001}\n\n{TEXT}\n", ["limit", "blank"]),
    ],
    ids=["csv", "jsonl", "lines"],
)
def test_a_bad_row_keeps_its_place(classes, tmp_path, content, errors):
    (tmp_path / "in").write_text(content)
    *bad, good = labelled(tmp_path / "in", "--classes", classes)
    assert all(words in row["reason"] and not row["label"] for words, row in zip(errors, bad, strict=True))
    assert good["label"] == LABEL


def test_subjects_and_mail(classes, tmp_path):
    (tmp_path / "in.xlsx").write_bytes(workbook(A=[["Tickets"], ["title", "body"], [TEXT]]))
    assert (
        labelled(tmp_path / "in.xlsx", "--classes", classes, "--subject-column", "title")[0]["label"] == LABEL
    )
    mails = [f"From: ann@example.com\n\n{TEXT}\n", "Content-Type: multipart/mixed\n\n?\n"]
    (tmp_path / "mbox").write_text("".join(f"From ann Fri Jul  8 12:08:34 2011\n{mail}\n" for mail in mails))
    (tmp_path / "mails").mkdir()
    for number, mail in enumerate(mails):
        (tmp_path / "mails" / f"{number}.eml").write_text(mail)
    for name in ("mbox", "mails"):
        good, bad = labelled(tmp_path / name, "--classes", classes)
        assert (good["from"], good["text"], good["label"]) == ("ann@example.com", TEXT, LABEL)
        assert "boundary" in bad["reason"]


def test_a_server_and_its_database_answer_alike(classes, server, bank, tmp_path):
    source = write_table(tmp_path / "in.csv")
    (tmp_path / "bad.jsonl").write_text('{"text": "\\ud800"}\n' + json.dumps({"text": "a" * 5_000_000}))
    places = [["--url", str(bank.base_url)], ["--database-url", server.database_url]]
    for flags in places:
        rows = labelled(source, "--project", bank.project, *flags)
        assert [row["intently_label"] for row in rows] == [LABEL, None, OTHER_LABEL]
        assert rows[1]["intently_reason"].startswith("error: ")
        rows = labelled(tmp_path / "bad.jsonl", "--project", bank.project, *flags)
        assert ["surrogate" in rows[0]["reason"], "limit" in rows[1]["reason"]] == [True, True]


@pytest.mark.parametrize(
    ("content", "out", "words"),
    [
        (b"text\nhi\n", "in.csv", "overwrite"),
        (b"text\nhi\n", "link.csv", "overwrite"),
        (b"text\nhi\n", "out.pdf", "must end in"),
        (b"text\nhi\n", "absent/out.csv", "cannot be written"),
        (b'id,text\n1,hi\n2,"open\n', "out.csv", "line 3: a quotation mark"),
        (b"id,text\n1,hi\n2,caf\xe9\n", "out.csv", "line 3: the file is not UTF-8"),
        (b"PAR1\x15\0\0", "out.csv", "damaged"),
    ],
)
def test_a_refusal_changes_no_file(classes, tmp_path, content, out, words):
    (tmp_path / "in.csv").write_bytes(content)
    (tmp_path / "link.csv").symlink_to("in.csv")
    (tmp_path / "out.csv").write_text("old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run("classify", "--input", tmp_path / "in.csv", "--out", tmp_path / out, "--classes", classes)
    assert (result.exit_code, words in result.output) == (1, True), result.output
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("suffix", WRITERS)
def test_few_rows_are_read_ahead_and_an_interruption_leaves_nothing(tmp_path, suffix):
    (tmp_path / "in").write_text("".join(f"text {number}\n" for number in range(20 * BATCH_ROWS)))
    table, asked = open_input(tmp_path / "in", ReadOptions(), ReadLimits()), []

    def ask(items):
        asked.extend(items)
        return [SimpleNamespace(label="a", confidence=1, reason="match")] * len(items)

    def interrupt(done, total):
        if done > BATCH_ROWS:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        label_table(table, tmp_path / f"out{suffix}", ask, 2, 100, interrupt)
    assert len(asked) <= 5 * BATCH_ROWS
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
