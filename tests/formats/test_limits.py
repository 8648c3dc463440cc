import json
import os
import struct
import tracemalloc

import pytest

from intently.formats import Dataset, DatasetClass, ReadLimits, write_dataset
from intently.settings import MEGABYTE, Settings
from tests.formats.files import read, refusal, zipped

DATASET = Dataset([DatasetClass("a", ["one", "two", "three"]), DatasetClass("b", ["four"])])


def test_the_defaults_are_those_of_the_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("INTENTLY_MAX_")]:
        monkeypatch.delenv(name)
    assert ReadLimits.from_settings(Settings()) == ReadLimits()


@pytest.mark.parametrize("format", ["jsonl", "csv", "rasa", "json"])
@pytest.mark.parametrize(
    ("limit", "enough"), [("examples", 4), ("classes", 2), ("examples_per_class", 3), ("text_characters", 5)]
)
def test_a_limit_can_be_reached_but_not_passed(format, limit, enough):
    data = write_dataset(DATASET, format)
    assert read(data, ReadLimits(**{limit: enough})).classes == DATASET.classes
    assert "INTENTLY_MAX_" in refusal(data, ReadLimits(**{limit: enough - 1}))


@pytest.mark.parametrize(
    "text",
    [
        '{"text": "a", "label": "b"}\n' * 5 + "{broken",
        "[" + '{"text": "a", "label": "b"},' * 5 + "{broken",
        "text,label\n" + "a,b\n" * 2000 + '"broken',
    ],
    ids=["jsonl", "json", "csv"],
)
def test_reading_stops_where_the_limit_is_passed(text):
    assert "at most 3 examples" in refusal(text, ReadLimits(examples=3))


def test_sizes():
    table = "text,label\nhi,greet\n"
    assert "larger than 10 bytes" in refusal(table, ReadLimits(packed_bytes=10), status=413)
    two_files = zipped({"a.csv": table, "b.csv": table})
    assert "Unpacked" in refusal(two_files, ReadLimits(unpacked_bytes=len(table) + 1), status=413)


def test_a_zip_that_expands_is_not_unpacked_even_when_it_understates_its_size():
    size = 9 * MEGABYTE
    honest = zipped({"a.csv": b"\n" * size})
    lying = honest.replace(struct.pack("<I", size), struct.pack("<I", 100))
    tracemalloc.start()
    try:
        assert "expands" in refusal(honest, status=413)
        assert "damaged" in refusal(lying)
        assert tracemalloc.get_traced_memory()[1] < 2 * MEGABYTE
    finally:
        tracemalloc.stop()


def test_filler_counts_across_files():
    files = {f"{number}.csv": "text,label\nhi,a" + " " * 100_000 + "\n" for number in range(100)}
    assert "expands" in refusal(zipped(files), status=413)


def test_yaml_aliases_that_expand():
    levels = "".join(f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 12))
    assert "aliases expand" in refusal(f"l0: &l0 [ha]\n{levels}nlu: *l11\n", status=413)
    assert "not defined" in refusal("nlu: &loop [*loop]")


@pytest.mark.parametrize(
    "text",
    [
        "[" * 100_000,
        '{"a":' * 100_000,
        "nlu: " + "[" * 100_000,
        "nlu:\n" + "- " * 100_000,
        json.dumps({"name": "a", "metadata": json.loads("[" * 100 + "]" * 100)}),
    ],
    ids=["lists", "objects", "yaml flow", "yaml block", "metadata"],
)
def test_deep_nesting(text):
    assert "nest" in refusal(text)


@pytest.mark.parametrize(
    "text", ["text,label" + "\n" * 1_000_001, "[" + "[]," * 600_000], ids=["lines", "values"]
)
def test_filler_is_refused_before_it_is_parsed(text):
    assert "more than 1,000,000" in refusal(text, ReadLimits(examples=10))


def test_the_files_of_a_zip_share_a_limit():
    part = "text,label\nhi,a" + "\n" * 700_000
    files = {f"{number}.csv": part for number in range(3)}
    assert read(zipped({"0.csv": part}), ReadLimits(examples=10)).classes == [DatasetClass("a", ["hi"])]
    assert "more than 2,000,000 lines in all" in refusal(zipped(files), ReadLimits(examples=10))


def test_one_endless_row():
    assert "line 3: the row has more than" in refusal("text,label\nhi,a\n" + "ab," * 400_000).lower()


def test_one_class_given_without_end():
    limits = ReadLimits(examples=10, classes=5)
    assert "more than 10 entries for classes" in refusal('{"name": "a", "examples": []}\n' * 11, limits)
