import json
from dataclasses import fields

import pytest

from intently import Classifier, IntentlyError
from intently.formats import Dataset, DatasetClass, read_dataset, write_dataset
from intently.schemas.classes import CLASS_FIELDS
from intently.store.history import class_row
from intently_client import Class, Client
from intently_models.engine import StoredClass
from tests.support.bank import BANK, PARAPHRASES
from tests.support.server import assert_problem

ORDER = {"group": "shop", "patterns": [r"\bORD-\d{6}\b", "café"]}


def held(client, name="order"):
    return {field: value for field, value in client.ok("GET", f"/classes/{name}").items() if field in ORDER}


def test_the_engine_and_the_client_know_every_field_of_a_class():
    assert CLASS_FIELDS.keys() == {field.name for field in fields(StoredClass)} - {"id", "name", "examples"}
    assert CLASS_FIELDS.keys() <= Class.model_fields.keys()


def test_a_row_of_an_earlier_releases_history_has_the_defaults():
    assert class_row('["a", null, 0.5, "[]"]').fields() == CLASS_FIELDS | {"threshold": 0.5, "metadata": []}


def test_a_pattern_decides_at_once_and_in_every_form(bank, server):
    with Client(server.url, project=bank.project) as client:
        assert client.put_class("order", **ORDER).patterns == ORDER["patterns"]
        answers = client.classify_batch(
            [
                "what is my balance after ord-123456?",
                {"text": "what is my balance, please", "subject": "CAFE\u0301"},
                [{"role": "user", "content": "ORD-123456"}],
            ]
        )
    found = {(answer.label, answer.confidence, answer.matched_by, answer.group) for answer in answers}
    assert found == {("order", 1, "pattern", "shop")}
    assert bank.classify("ORD-123456", candidates=["balance"])["label"] != "order"
    bank.ok("PATCH", "/classes/order", {"patterns": None})
    assert bank.classify("ORD-123456")["matched_by"] == "model"


def test_both_fields_pass_through_history_promotion_export_and_a_merge(bank, server):
    bank.ok("PUT", "/classes/order", ORDER)
    bank.ok("PATCH", "/classes/order", {"group": None, "patterns": []})
    [change] = bank.ok("GET", "/history/3")["classes"]
    assert change["old"].items() >= ORDER.items() and change["new"] == {"name": "order", **CLASS_FIELDS}
    bank.ok("POST", "/revert", {"undo": 3})
    promoted, imported = server.client(), server.client()
    promoted.ok("POST", "/promote", {"from": bank.project})
    imported.ok("PUT", "/classes/order", {})
    imported.ok("POST", "/import", bank.ok("GET", "/export", format="json"))
    assert held(bank) == held(promoted) == held(imported) == ORDER
    bank.ok("DELETE", "/classes/order", merge_into="balance")
    assert held(bank, "balance") == {"group": None, "patterns": ORDER["patterns"]}


def test_a_merge_and_the_librarys_writes_name_the_other_holder_of_a_text(client):
    classes = {"a": ["Hello there"], "b": ["hello, there!"], "c": ["bye"]}
    client.teach(classes)
    [rival] = client.ok("DELETE", "/classes/a", merge_into="c")["elsewhere"]
    assert (rival["label"], rival["text"]) == ("b", "hello, there!")
    assert client.delete("/classes/b", params={"merge_into": "c"}).status_code == 204
    classifier = Classifier(classes)
    assert [rival.label for rival in classifier.add_examples(None, ["HELLO THERE"])] == ["a", "b"]
    classifier.remove_class("a")
    classifier.remove_examples(None, ["HELLO THERE"])
    assert [rival.label for rival in classifier.add_class("d", ["hello there"])] == ["b"]


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("a(b", "missing )"),
        (r"(a)\1", r"\1"),
        ("(?=a)b", "(?="),
        ("x*", "empty text"),
        ("", "empty text"),
        ("x" * 1001, "1000"),
        (r"\pL{900}", "too large"),
        ("a\0", "NUL"),
    ],
    ids=range(8),
)
def test_a_bad_pattern_is_refused_with_its_place(client, pattern, words):
    client.teach({"b": []})
    body = {"name": "a", "patterns": ["fine", pattern]}
    assert_problem(client.patch("/classes/b", json=body), 422, "patterns[1]", words)
    assert_problem(client.post("/classes", json=body), 422, "patterns[1]", words)
    assert_problem(client.post("/import", json={"classes": [body]}), 422, "patterns", words)
    assert_problem(client.get("/examples", params={"pattern": pattern}), 422, words)
    with pytest.raises(IntentlyError, match=r"patterns\[1\]"):
        Classifier().add_class(**body)


def test_the_patterns_of_a_project_are_limited_together_and_still_match_at_the_limit(client):
    def large(name):
        return {"name": name, "patterns": [rf"{name}{number}:\pL{{12}}" for number in range(15)]}

    client.ok("POST", "/classes", [large("a"), large("b")])
    assert client.classify("see b14:abcdefghijkλ")["matched_by"] == "pattern"
    response = client.post("/classes", json=large("c"))
    assert_problem(response, 422, "500,000")
    assert client.ok("GET", "/classes")["total"] == 2


def test_a_pattern_can_be_tried_on_the_stored_examples(bank):
    found = bank.ok("GET", "/examples", pattern=r"^I (LOST|forgot|left)\b", limit=1, offset=1)
    assert (found["total"], [example["text"] for example in found["items"]]) == (3, [BANK["card_lost"][4]])


def test_an_erasure_reaches_patterns_and_groups(client):
    client.ok(
        "PUT", "/classes/vip", {"group": "for ada@example.org", "patterns": [r"\bada@example\.org", "vip"]}
    )
    shown = client.ok("POST", "/erase", {"containing": "ada@example.org"}, dry_run=True)
    assert {match["kind"] for match in shown["matches"]} == {"pattern", "group"}
    client.ok("POST", "/erase", {"containing": "ada@example.org"})
    assert held(client, "vip") == {"group": "for [erased]", "patterns": ["vip"]}
    assert "ada@" not in json.dumps(client.ok("GET", "/history/1"))


def test_an_evaluation_reports_by_group(bank):
    for name in ("card_lost", "balance"):
        bank.ok("PATCH", f"/classes/{name}", {"group": "accounts"})
    lost, balance = list(PARAPHRASES)[:2]
    rows = [{"text": text, "label": "balance"} for text in (lost, balance, BANK["opening_hours"][0])]
    report = bank.ok("POST", "/evaluate", {"examples": rows})
    assert (report["accuracy"], report["group_accuracy"]) == pytest.approx((1 / 3, 2 / 3))
    assert [(group["label"], group["support"], group["precision"]) for group in report["groups"]] == [
        ("accounts", 3, 1)
    ]


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_tables_carry_groups(format, multi_label):
    classes = [
        DatasetClass("a", ["x", "y"], group="=team"),
        DatasetClass("b", ["x"]),
        DatasetClass("c", group="g"),
    ]
    dataset = Dataset(classes, ["z"], multi_label=multi_label)
    assert read_dataset(write_dataset(dataset, format)).classes == classes


def test_a_group_may_be_spelt_loosely_or_given_once():
    dataset = read_dataset(b"text,label,group\nhi,greet,\nhey,greet, Front desk\nyo,greet,front  desk.\n")
    assert dataset.classes[0].group == "Front desk"


def test_a_column_of_groups_that_differ_within_a_class_is_not_read():
    dataset = read_dataset(b"text,label,Group\nhi,greet,day\nhello,greet,night\nbye,leave,day\n")
    assert [entry.group for entry in dataset.classes] == [None, None]
    assert "'greet' has 'day'" in dataset.warnings[0]
