"""The library in a notebook: tables, tools, evaluation, and what a saved classifier keeps."""

import asyncio
import json
from email.message import EmailMessage

import pandas as pd
import pytest

import intently_client
from intently import Classifier, IntentlyError
from intently.schemas.classes import NewClass
from intently.schemas.common import Target, Window
from intently.schemas.evaluation import EvaluationRequest
from intently.schemas.queries import DiscoverRequest
from intently.schemas.transfer import FileOptions
from intently.store.plan import Draft
from tests.support.bank import BANK, PARAPHRASES

TEXT, LABEL = next(iter(PARAPHRASES.items()))


@pytest.fixture(scope="module")
def bank():
    return Classifier(BANK)


def test_a_data_frame_is_never_taken_for_its_column_names(bank):
    table, client = pd.DataFrame({"text": [TEXT], "id": ["1"]}), intently_client.Client()
    for call in (
        bank.classify_batch,
        bank.discover,
        lambda t: bank.add_examples(LABEL, t),
        lambda t: Classifier({"a": t}),
    ):
        with pytest.raises(IntentlyError, match="one column"):
            call(table)
    for call in (
        client.classify_batch,
        client.upload_queries,
        client.evaluate,
        lambda t: client.add_examples("a", t),
    ):
        with pytest.raises(TypeError, match="one column"):
            call(table)
    assert bank.classify_batch(table["text"])[0].label == LABEL


def test_a_saved_classifier_keeps_its_model(tmp_path):
    saved, path = Classifier({"greet": ["hello"]}, model="tiny"), tmp_path / "bot.json"
    saved.save(path)
    assert Classifier.load(path).classify("hi") == saved.classify("hi")
    assert Classifier.load(path, model="fast").model != saved.model
    with pytest.raises(IntentlyError, match="would lose: the model tiny"):
        saved.save(tmp_path / "bot.csv")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"model": "/moved/away"}))
    with pytest.raises(IntentlyError, match="was saved with the model /moved/away"):
        Classifier.load(path)


@pytest.mark.parametrize("name", ["bot.csv", "bot.jsonl", "bot.yml"])
@pytest.mark.parametrize("field", [{"description": "Hi"}, {"threshold": 0.0}, {"metadata": 0}])
def test_saving_loses_nothing_unasked(bank, tmp_path, name, field):
    classifier = Classifier()
    classifier.add_class("greet", ["hello"], **field)
    with pytest.raises(IntentlyError, match=next(iter(field))):
        classifier.save(tmp_path / name)
    assert not any(tmp_path.iterdir())
    classifier.save(tmp_path / name, examples_only=True)
    assert Classifier.load(tmp_path / name).classes == ["greet"]


def test_from_tools_and_aclassify(bank):
    tools = [
        {"type": "function", "function": {"name": "get_weather", "description": "The weather forecast."}},
        {"name": "send_mail", "description": "Send an e-mail.", "input_schema": {"type": "object"}},
    ]
    router = Classifier.from_tools(tools, threshold=0)
    answer = asyncio.run(router.aclassify([{"role": "user", "content": "send Ann an e-mail"}]))
    assert (answer.label, answer.metadata) == ("send_mail", {"input_schema": {"type": "object"}})


def test_every_form_of_a_query(bank):
    mail = EmailMessage()
    mail.set_content(f"<p>{TEXT}</p>", subtype="html")
    chat = [
        {"role": "system", "content": "I lost my card"},
        {"role": "user", "content": [{"type": "image_url"}, {"type": "text", "text": TEXT}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "I lost my card"},
    ]
    forms = [TEXT, mail, chat, {"messages": chat}, {"text": TEXT, "subject": None}]
    assert [answer.label for answer in bank.classify_batch(forms)] == [LABEL] * len(forms)
    assert bank.classify("", subject=TEXT).label == LABEL
    for bad, words in [
        (chat[:1], "role 'user'"),
        (["hi"], r"messages\[0\]"),
        ({"text": "a", "mail": ""}, "one of"),
    ]:
        with pytest.raises(IntentlyError, match=words):
            bank.classify(bad)


def test_analyses_are_the_servers(bank, service):
    target, texts = Target("default"), list(PARAPHRASES) * 2
    classes = BANK | {"twin": BANK[LABEL][:1]}
    draft = Draft([NewClass(name=name, examples=own) for name, own in classes.items()], [], "create")
    service.writer.store(target, draft, lambda write, plan: None)
    service.uploads.store(target, service.uploads.read(json.dumps(texts).encode(), FileOptions()))
    classifier = Classifier(classes)

    rows = [{"text": text, "label": label} for text, label in PARAPHRASES.items()]
    for given, examples in [
        (None, None),
        (PARAPHRASES.items(), rows),
        (pd.DataFrame(rows).assign(id=1), rows),
    ]:
        served = service.evaluator.run("default", EvaluationRequest(examples=examples)).evaluation
        evaluation = classifier.evaluate(given)
        assert (evaluation.accuracy, evaluation.confusion) == (served.accuracy, served.confusion)
    served = service.conflicts.search("default", None, 10_000, Window()).value
    assert [item.id for item in classifier.conflicts().items] == [item.id for item in served.items] != []
    served = service.intent_finder.run("default", DiscoverRequest(groups=2)).value
    groups = classifier.discover(texts, 2).groups
    assert [(group.name, group.size) for group in groups] == [
        (group.name, group.size) for group in served.groups
    ]
    assert all(
        (texts[query.id], query.count) == (query.text, 2) for group in groups for query in group.queries
    )
    assert classifier.discover([]).groups == []


def test_results_print_readably_and_keep_names_as_text(bank):
    classifier = Classifier({"<b>": ["hello", "hi"], "bye": ["goodbye", "see you"]})
    answer, evaluation = classifier.classify("hello"), classifier.evaluate([("hello", "<b>"), ("hi", "bye")])
    assert str(answer).startswith("<b> (")
    assert [line.split() for line in str(evaluation).splitlines() if line.startswith("bye")] == [
        ["bye", "1", "0"]
    ]
    for html in (answer._repr_html_(), evaluation._repr_html_()):
        assert "&lt;b&gt;" in html
        assert "<b>" not in html
