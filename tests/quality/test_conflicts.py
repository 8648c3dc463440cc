from tests.support.bank import BANK

STRAY = "my debit card was stolen or lost"


def conflicts(client, **params):
    return client.ok("GET", "/conflicts", **params)


def test_a_clean_project_has_none(server, bank):
    assert conflicts(bank)["items"] == []
    assert conflicts(server.client("default"))["total"] == 0


def test_a_mislabelled_example_comes_with_its_evidence_and_goes_when_it_is_moved(bank):
    [stray] = bank.ok("POST", "/examples", {"label": "opening_hours", "texts": [STRAY]})["examples"]
    [item] = conflicts(bank)["items"]
    assert (item["kind"], item["examples"]) == ("mislabelled", [stray])
    assert item["labels"] == ["opening_hours", "card_lost"]
    assert item["evidence"][0]["text"] in BANK["card_lost"]

    bank.ok("PATCH", f"/examples/{stray['id']}", {"label": item["labels"][1]})
    assert conflicts(bank)["items"] == []


def test_an_out_of_scope_example_can_be_mislabelled_too(bank):
    bank.ok("POST", "/examples", {"label": None, "texts": [STRAY, "who won the football"]})
    assert [item["labels"] for item in conflicts(bank)["items"]] == [[None, "card_lost"]]


def test_one_text_with_two_labels(bank):
    bank.ok("POST", "/examples", {"label": "balance", "texts": ["When do you open?"]})
    bank.ok("POST", "/examples", {"label": None, "texts": ["I lost my card"]})
    found = conflicts(bank, kind="duplicate")["items"]
    assert [[one["label"] for one in item["examples"]] for item in found] == [
        ["card_lost", None],
        ["balance", "opening_hours"],
    ]


def test_classes_that_overlap_or_are_small(bank):
    twin = [
        "I have lost my card",
        "my debit card has gone missing",
        "my bank card was stolen",
        "can't find my credit card",
    ]
    bank.teach({"intent_7": twin, "weather": ["will it rain"], "joke": []})
    assert [item["labels"] for item in conflicts(bank, kind="overlap")["items"]] == [
        ["card_lost", "intent_7"]
    ]
    page = conflicts(bank, kind="too_few", offset=1)
    assert (page["total"], page["counts"]["overlap"], page["items"][0]["labels"]) == (2, 1, ["weather"])


def test_a_label_that_was_typed_in_two_ways(bank):
    names = ["Card lost.", "ＢＡＬＡＮＣＥ", "opening\xa0hours", "C", "C++", "A+", "A-", "1.5", "15"]
    bank.teach({name: [] for name in names})
    assert {tuple(item["labels"]) for item in conflicts(bank, kind="overlap")["items"]} == {
        ("Card lost.", "card_lost"),
        ("ＢＡＬＡＮＣＥ", "balance"),
        ("opening\xa0hours", "opening_hours"),
    }


def test_past_the_limit_the_oddest_examples_are_still_checked(bank):
    bank.ok("POST", "/examples", {"label": "opening_hours", "texts": [STRAY]})
    result = conflicts(bank, max_examples=4)
    assert result["items"][0]["examples"][0]["text"] == STRAY
    assert result["warnings"][0].startswith("4 of 21")
