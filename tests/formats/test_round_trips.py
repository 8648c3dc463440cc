import csv
import io

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from intently.formats import WRITERS, Dataset, DatasetClass, write_dataset
from intently.text import is_blank, normalize
from tests.formats.files import examples, read
from tests.support.training import LONG

# What one format or another gives a meaning to.
AWKWARD = [
    *"\n\r\t \"',;|=+-@#:&*!%[]{}()\\\x1b\x7f\x85\xa0\u2028\ufeff\uffff＝🙏",
    *["\r\n", "- ", ": ", " #", "[a](b)", '[a]{"entity": "b"}', "\nnlu:\n", "---", "sep=;", "```", "<<"],
    *["text", "label", "kind", "out of scope", "out_of_scope", "None", "null", "no", "007", "1e3", "~"],
]
pieces = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=4)
texts = st.lists(pieces, min_size=1, max_size=4).map("".join).map(normalize).filter(lambda t: not is_blank(t))
text_lists = st.lists(texts, max_size=4, unique=True)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)
classes = st.builds(
    DatasetClass,
    name=texts.filter(lambda name: name not in (".", "..")),
    examples=text_lists,
    description=st.none() | texts,
    threshold=st.none() | st.floats(0, 1),
    metadata=json_values,
)
datasets = st.builds(
    Dataset, st.lists(classes, min_size=1, max_size=3, unique_by=lambda c: c.name), text_lists
)
LEGAL = list(dict.fromkeys(normalize(text) for a in AWKWARD for text in (f"{a}x", f"x{a}y", f"x{a}")))


@settings(max_examples=2000 if LONG else 60, derandomize=True, deadline=None, database=None)
@given(datasets)
@example(Dataset([DatasetClass("label", ["text"])]))
@example(Dataset([DatasetClass("out_of_scope", ["a"])], ["a"]))
@example(Dataset([DatasetClass(text, [text]) for text in LEGAL], LEGAL))
@example(Dataset([DatasetClass("a", ["word " * 1999 + "end"])]))
def test_export_then_import_gives_the_same_classes_and_examples(dataset):
    for format in WRITERS:
        back = read(write_dataset(dataset, format))
        assert (back.format, back.skipped) == (format, [])
        assert examples(back) == examples(dataset)
        assert back.out_of_scope == dataset.out_of_scope
        if format == "json":
            assert back.classes == dataset.classes


def test_the_full_json_keeps_settings_and_may_be_empty():
    dataset = Dataset(settings={"threshold": 0.5, "retriever": "bm25"}, format="json")
    assert read(write_dataset(dataset, "json")) == dataset


@pytest.mark.parametrize("text", ["=1+1", "+49 30 1234", "-2+3", "@SUM(A1)", "'=1+1"])
def test_a_formula_stays_text_in_a_spreadsheet(text):
    data = write_dataset(Dataset([DatasetClass(text, [text])]), "csv")
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig")))) == [["text", "label"], [f"'{text}"] * 2]
    assert examples(read(data)) == {text: [text]}


def test_the_rasa_export_is_what_rasa_users_write():
    data = write_dataset(Dataset([DatasetClass("no", ["nope", "não 🙏"])], ["rain?"]), "rasa")
    assert "  examples: |\n    - nope\n    - não 🙏\n" in data.decode()
    assert [item["intent"] for item in yaml.safe_load(data)["nlu"]] == ["no", "out_of_scope"]
