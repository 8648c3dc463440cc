import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from intently import Classifier, IntentlyError
from intently.formats import ReadOptions
from tests.library.examples import run_examples
from tests.support.bank import BANK, PARAPHRASES


@pytest.fixture(scope="module")
def first():
    """Keeps the model loaded."""
    return Classifier()


@pytest.fixture
def classifier(first):
    return Classifier(BANK)


@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_a_pages_example_prints_what_it_shows_and_imports_nothing_heavy(page, tmp_path):
    run_examples(page, sys.executable, tmp_path)


def test_importing_the_package_does_not_import_the_engine():
    subprocess.run(
        [sys.executable, "-c", "import intently, sys; assert 'numpy' not in sys.modules"], check=True
    )


def test_it_starts_from_nothing(first):
    assert first.classify("hello").reason == "no_classes"
    assert first.classify_batch([]) == []


def test_any_collection_serves_as_a_list(classifier):
    classifier.add_class("greet", (text for text in ["hello", " hello "]))
    answers = classifier.classify_batch(np.array(["hello"] * 300), candidates={"greet"})
    assert [answer.label for answer in answers] == ["greet"] * 300


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        (lambda c: c.classify(" "), "invalid_request", "text: the text is blank"),
        (lambda c: c.classify(None), "invalid_request", "string, not NoneType"),
        (lambda c: c.classify("a\0"), "invalid_request", "NUL"),
        (lambda c: c.classify("a" * 100_001), "text_too_long", "100,000"),
        (lambda c: c.classify("a", topk=1), "invalid_request", "topk: there is no such argument"),
        (lambda c: c.classify("a", candidates="balance"), "invalid_request", "list, not str"),
        (lambda c: c.classify_batch("hello"), "invalid_request", "list, not str"),
        (lambda c: c.classify_batch(["a", ""]), "invalid_request", "texts[1]"),
        (lambda c: c.add_class("new", "hello"), "invalid_request", "'new', examples"),
        (lambda c: c.add_class("new", ["a", float("nan")]), "invalid_request", "examples[1]"),
        (lambda c: c.add_class("new", ["a"], metadata={1, 2}), "invalid_request", "JSON"),
        (lambda c: c.add_class(" balance", ["a"]), "class_exists", "replace=True"),
        (lambda c: c.remove_class("nothing"), "class_not_found", "'nothing'"),
        (lambda c: c.add_examples("nothing", ["a"]), "class_not_found", "add_class"),
        (lambda c: Classifier("bot.json"), "invalid_request", "Classifier.load"),
        (lambda c: Classifier({"a": ["x"], "a ": ["y"]}), "class_exists", "'a'"),
        (lambda c: Classifier(threshold=2), "invalid_request", "threshold"),
        (lambda c: Classifier(model="fats"), "bad_model", "fast"),
        (lambda c: Classifier(model=__file__), "bad_model", "ZIP"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(classifier, call, code, words):
    before = classifier.classify("my balance", top_k=10)
    with pytest.raises(IntentlyError) as refusal:
        call(classifier)
    assert refusal.value.code == code
    assert words in str(refusal.value)
    assert classifier.classify("my balance", top_k=10) == before


def test_a_file_that_cannot_be_read_or_written_is_named(classifier, tmp_path):
    for call in (Classifier.load, classifier.save):
        with pytest.raises(IntentlyError, match=r"bot\.json"):
            call(tmp_path / "absent" / "bot.json")


@pytest.mark.parametrize("name", ["bot.json", "bot", "bot.CSV", "bot.jsonl", "bot.yaml"])
def test_what_is_saved_loads_whatever_the_servers_limits(classifier, name, tmp_path, monkeypatch):
    monkeypatch.setenv("INTENTLY_MAX_IMPORT_EXAMPLES", "3")
    monkeypatch.setenv("INTENTLY_MAX_UPLOAD_BYTES", "100")
    monkeypatch.setenv("INTENTLY_PORT", "tcp://10.0.0.1:8000")
    classifier.save(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert Classifier.load(tmp_path / name).classify_batch(PARAPHRASES.keys()) == classifier.classify_batch(
        PARAPHRASES.keys()
    )


def test_a_table_loads_with_options_and_warns_of_skipped_rows(first, tmp_path):
    (tmp_path / "bot.csv").write_text("a;b\nhello;greet\nhello;greet\n")
    with pytest.warns(UserWarning, match="1 skipped.*repeats"):
        loaded = Classifier.load(
            tmp_path / "bot.csv", options=ReadOptions(text_column="a", label_column="b"), threshold=0.1
        )
    answer = loaded.classify("hello")
    assert (answer.label, answer.threshold) == ("greet", 0.1)


def test_metadata_is_shared_with_no_caller(classifier):
    metadata = {"queues": ["billing"]}
    classifier.add_class("refund", ["refund me"], metadata=metadata)
    metadata["queues"].clear()
    classifier.classify("refund me").metadata.clear()
    classifier.classify("refund me", multi=True).intents[0].metadata.clear()
    assert classifier.classify("refund me").metadata == {"queues": ["billing"]}


def test_a_pickled_copy_answers_alike(classifier):
    assert pickle.loads(pickle.dumps(classifier)).classify("my pin") == classifier.classify("my pin")


def test_removed_texts_leave_memory(classifier):
    kept = classifier._project.index.encodings.kept
    before = set(kept)
    classifier.add_class("other", ["I lost my card", "new one", "new two"])
    classifier.remove_examples("other", ["new two"])
    assert set(kept) - before == {"new one", "other"}
    classifier.remove_class("other")
    assert set(kept) == before


def test_threads_see_each_write_whole(classifier):
    def write(number):
        name, text = f"class {number}", f"parcel number {number} is late"
        classifier.add_class(name, [text, "shared by all"])
        assert classifier.classify(text).label == name
        classifier.remove_class(name)
        assert name not in [one.label for one in classifier.classify(text, top_k=10).ranking]

    def read(_):
        assert classifier.classify("I have forgotten my password").label == "reset_password"

    with ThreadPoolExecutor(8) as pool:
        tasks = [pool.submit(task, number) for number in range(40) for task in (write, read)]
    for task in tasks:
        task.result()
    assert classifier.classes == list(BANK)
    assert classifier.classify("hello").revision == 81
