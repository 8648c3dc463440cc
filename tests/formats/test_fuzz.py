"""Whatever is done to a file, it is read or refused with a FileError that can be sent as UTF-8."""

import json
import os
import random
import re

import pytest

from intently.formats import FileError, ReadOptions, read_dataset, write_dataset
from tests.formats.files import FIXTURES, fixture, unzipped, workbook, zipped

ROUNDS = int(os.environ.get("INTENTLY_FUZZ_ROUNDS", "120"))
SAMPLES = {path.name: fixture(path.name) for path in sorted(FIXTURES.iterdir())} | {
    "nlu.yml": fixture("rasa_project/data/nlu.yml"),
    "book.xlsx": workbook(
        lambda sheet: sheet.merge_cells("B2:B3"), Data=[["text", "label"], ["hi", 7], ["yo"]]
    ),
}
JUNK = [
    None,
    True,
    0,
    -1.5,
    10**30,
    "",
    " ",
    "..",
    "\0",
    "\ud800",
    "x" * 300,
    [],
    [None],
    [[]],
    {},
    {"text": {}},
]
TOKENS = [
    *(bytes([byte]) for byte in b"\"',;:\t\n\r[]{}<>&*!|-#\\\0\xff"),
    b"null",
    b"1e999",
    b"\\ud800",
    b"? ",
]
OPTIONS = [
    *[ReadOptions()] * 4,
    *[ReadOptions(format=format) for format in ("csv", "watson_csv", "jsonl", "rasa", "clu", "dialogflow")],
    ReadOptions(language="en"),
    ReadOptions(language="all", blank_labels="above", sheet="all"),
    ReadOptions(text_column="2", label_column="9", header=True),
    ReadOptions(label_column="intent", encoding="utf-16"),
]


def with_junk(value, rng):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(JUNK)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = with_junk(value[key], rng)
    return value


def mutated(data, rng):
    if data.startswith(b"PK") and rng.random() < 0.7:
        files = unzipped(data)
        name = rng.choice(sorted(files))
        content = files.pop(name)
        return zipped(files if rng.random() < 0.1 else files | {name: mutated(content, rng)})
    if re.match(rb"[\[{]", data) and b"}\n{" not in data and rng.random() < 0.7:
        return json.dumps(with_junk(json.loads(data), rng)).encode()
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        insert = rng.choice([b"", rng.choice(TOKENS), rng.randbytes(1), data[start : start + 40]])
        data = (
            data[:start] + insert + data[start + rng.choice([0, len(insert), len(insert), 10, len(data)]) :]
        )
    return data


@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_files(name):
    rng = random.Random(name)
    refused = 0
    rounds = (
        ROUNDS // 5 if name.endswith((".xls", ".xlsx", ".ods", ".parquet")) else ROUNDS
    )  # each of those starts a process
    for _ in range(rounds):
        try:
            dataset = read_dataset(mutated(SAMPLES[name], rng), rng.choice(OPTIONS))
        except FileError as error:
            assert error.status in (413, 422)
            assert 0 < len(error.detail.encode()) < 2000
            refused += 1
        else:
            assert all(f"{entry.where}{entry.why}".encode() and entry.where for entry in dataset.skipped)
            assert read_dataset(write_dataset(dataset, "json")).classes == dataset.classes
    assert 0 < refused < rounds
