"""Long mail, negations, several requests and overlapping labels, with the default model."""

from unittest.mock import patch

import pytest

from intently import Classifier
from tests.support.server import assert_problem

REQUEST = "I think I have lost my debit card."
CHAT = [
    "We had friends over from Leeds on Saturday and stayed up far too late.",
    "The rain has hardly stopped here since the clocks went back.",
    "My brother has just adopted a very opinionated cat.",
    "I hope that the office move went smoothly for all of you.",
    "It has been a long month, but the holidays are in sight.",
]
TALK = " ".join(CHAT)
FOOTER = "This message is private. If it was not meant for you, please tell the sender and delete it."
MAILS = {
    "plain": f"Dear team,\n\n{TALK} {REQUEST}\n\nThanks a lot,\nAda\n\n{FOOTER}",
    "short": f"Hi there, hope you are well! {REQUEST} Many thanks, Ada",
    "late": f"{' '.join(CHAT * 300)} {REQUEST}",
    "windows": f"  Hello,\r\n\r\n{TALK}\r\n\r\n{REQUEST}\r\n\r\n-- \r\nWhat is my balance Ltd\r\n",
    "reply": f"{TALK}\n{REQUEST}\n\nOn 3 June 2024, Ada wrote:\n> what is my balance\n> thanks",
    "below the quote": f"On 3 June 2024, Bo wrote:\n> what is my balance\n\n{TALK}\n{REQUEST}",
    "outlook": f"{REQUEST}\n{TALK}\n\nFrom: Ada\nSent: Monday\nSubject: money\n\nWhat is my balance?",
    "forward": f"Passing this on, thanks.\n\n---------- Forwarded message ---------\nFrom: Ada\n\n"
    f"{TALK} {REQUEST}",
    "html": f"<html><style>p {{color: red}}</style><p>{TALK}</p><div><b>{REQUEST}</b></div>"
    "<blockquote><p>what is my balance</p></blockquote></html>",
    "log": f"{REQUEST}\n\n```\n" + "ERROR login failed: password reset required\n" * 40 + "```",
    "decomposed": f"Cafe\u0301 Rene\u0301 sends greetings 🙂. {TALK} {REQUEST}",
}
PLANS = {
    "end_subscription": ["end my subscription", "I want to cancel my subscription", "stop my membership"],
    "change_plan": ["change my plan", "I want a cheaper plan", "switch me to another plan"],
    "card_broken": ["my card doesn't work", "my card is broken", "I cannot pay with my card"],
}
KEEP = ["keep my subscription", "I want to keep my subscription going", "don't cancel my membership"]


@pytest.fixture
def backend():
    return "sqlite"


@pytest.mark.parametrize("kind", MAILS)
def test_the_request_in_a_mail_decides(bank, kind):
    mail = MAILS[kind]
    answer = bank.classify(mail, explain=True)
    assert (answer["label"], answer["truncated"]) == ("card_lost", False)
    assert "lost my debit card" in mail[slice(*answer["span"])]
    assert answer["span"][1] - answer["span"][0] <= len(REQUEST) or kind == "short"  # it may decide whole
    assert "card" in answer["alignment"]["query_words"]
    [in_batch] = bank.classify_all([mail], multi=True)
    assert (in_batch["confidence"], in_batch["span"]) == (answer["confidence"], answer["span"])
    assert [one["label"] for one in in_batch["intents"]] == ["card_lost"]
    assert bank.ok("POST", "/model/parse", {"text": mail})["intent"]["name"] == "card_lost"


@pytest.mark.parametrize(
    ("reply", "label"), [("Any news on this?", "card_lost"), ("Thanks, that is all sorted now.", None)]
)
def test_a_quoted_request_counts_only_if_the_reply_points_to_it(bank, reply, label):
    assert bank.classify(f"{reply}\n\nOn 3 June 2024, Ada wrote:\n> {REQUEST}")["label"] == label


def test_a_long_text_that_asks_for_nothing_is_refused(bank):
    texts = [f"Dear team,\n{TALK} {TALK}\n{FOOTER}", "x" * 100_000, "1234 " * 20_000, "\n>" * 40_000 + "a"]
    assert [answer["label"] for answer in bank.classify_all(texts)] == [None] * len(texts)
    assert_problem(bank.post("/classify", json={"text": "a" * 100_001}), 422, "100,000")


def test_courtesies_win_only_a_text_that_holds_nothing_else(bank):
    bank.teach(
        {
            "thanks": ["thank you", "thanks a lot", "many thanks"],
            "greet": ["hello", "hi there", "good morning"],
        }
    )
    texts = [
        "Thank you so much!",
        f"Hello! {REQUEST} Thanks a lot.",
        MAILS["plain"],
        "hallo",
        "thnks",
        "helllo",
    ]
    assert [one["label"] for one in bank.classify_all(texts)] == [
        "thanks",
        "card_lost",
        "card_lost",
        "greet",
        "thanks",
        "greet",
    ]


def test_mails_serve_as_examples(client):
    client.teach(
        {"card_lost": [MAILS["plain"]], "hours": [f"Hello,\n{TALK}\nWhen does the branch open?\n{FOOTER}"]}
    )
    texts = ["my card is lost", "what time does the branch open", CHAT[0]]
    assert [one["label"] for one in client.classify_all(texts)] == ["card_lost", "hours", None]


@pytest.mark.parametrize(
    ("text", "label", "negated"),
    [
        ("kindly do not cancel the subscription", None, "end_subscription"),
        ("there's no need to stop my membership", None, "end_subscription"),
        (f"{TALK} I no longer wish to end my subscription. {FOOTER}", None, "end_subscription"),
        (
            "I don't want to cancel my subscription, I just want a cheaper plan",
            "change_plan",
            "end_subscription",
        ),
        ("Do not end my subscription. Move me to a smaller plan instead.", "change_plan", "end_subscription"),
        ("my card won't work", "card_broken", None),
        ("I can't pay by card", "card_broken", None),
        ("I don't know how to cancel my subscription", "end_subscription", None),
    ],
)
def test_a_refusal_does_not_get_its_class_and_a_complaint_does(client, text, label, negated):
    client.teach(PLANS)
    answer = client.classify(text, multi=True)
    assert (answer["label"], answer["negated"]) == (label, negated)
    assert [one["label"] for one in answer["intents"]] == [label] * bool(label)
    if label is None:
        assert answer["reason"] == "out_of_scope"
        assert client.classify(text, threshold=0)["label"] is None


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("there is a direct debit I didn't set up", "unknown_debit"),
        ("my balance has not updated since I paid money in", "stale_balance"),
    ],
)
def test_a_negation_that_a_class_is_about_is_no_refusal(client, text, label):
    client.teach(
        {
            "stale_balance": [
                "my balance is still the old one",
                "deposit missing from my balance",
                "balance not updated",
            ],
            "unknown_debit": [
                "what is this direct debit",
                "a strange direct debit",
                "unknown direct debit on my account",
            ],
            **PLANS,
        }
    )
    answer = client.classify(text)
    assert (answer["label"], answer["negated"]) == (label, None)


def test_a_class_of_refusals_wins_them(client):
    client.teach(PLANS | {"keep_subscription": KEEP})
    texts = ["I don't want to end my subscription", "please end my subscription now"]
    assert [one["label"] for one in client.classify_all(texts)] == ["keep_subscription", "end_subscription"]


def test_close_opposites_are_right_or_ambiguous(client):
    client.teach(
        {
            "warmer": ["turn the heating up", "make it warmer", "raise the temperature"],
            "cooler": ["turn the heating down", "make it cooler", "lower the temperature"],
        }
    )
    for text, wrong in {"it's too cold in here": "cooler", "this room is far too warm": "warmer"}.items():
        assert client.classify(text)["label"] != wrong


def test_codes_tell_classes_apart(client):
    frames = ["I get error {}", "the page shows error {}", "what does {} mean"]
    codes = ["404", "500", "502", "504"]
    client.teach({f"error_{code}": [frame.format(code) for frame in frames] for code in codes})
    answers = client.classify_all([f"my browser keeps giving me a {code} error" for code in codes])
    assert [one["ranking"][0]["label"] for one in answers] == [f"error_{code}" for code in codes]


def test_lone_words_get_no_label(bank):
    assert {one["label"] for one in bank.classify_all(["purple", "uh", "erm", "banana"])} == {None}


def test_a_text_stored_in_a_class_and_out_of_scope_gets_one_answer_in_any_case(bank):
    bank.ok("POST", "/examples", {"label": None, "texts": ["what is my balance"]})
    assert [one["label"] for one in bank.classify_all(["what is my balance", "WHAT IS MY BALANCE"])] == [
        None,
        None,
    ]


@pytest.mark.parametrize("joint", [" and ", ". ", ", also ", " ", "\n"])
def test_several_requests_are_listed_in_order(bank, joint):
    parts = ["tell me how much money I have", "what time does the branch open"]
    text = joint.join(parts)
    plain, answer = bank.classify(text), bank.classify(text, multi=True)
    assert [one["label"] for one in answer["intents"]] == ["balance", "opening_hours"]
    assert all(part in text[slice(*one["span"])] for part, one in zip(parts, answer["intents"], strict=True))
    assert "intents" not in plain
    assert all(plain[field] == answer[field] for field in ("label", "confidence", "ranking"))


@pytest.mark.parametrize(
    ("joint", "parts"),
    [
        (" Also, ", ["Tell me how much money I have.", "what time does the branch open?"]),
        (" and ", ["I think I have lost my debit card", "tell me my account balance please"]),
        (" and also ", ["I think I have lost my debit card", "tell me my account balance please"]),
    ],
)
def test_the_words_between_requests_belong_to_neither(bank, joint, parts):
    text = joint.join(parts)
    assert [text[slice(*one["span"])] for one in bank.classify(text, multi=True)["intents"]] == parts


def test_one_request_stays_whole(bank):
    texts = ["I lost my card and my wallet", "My card is gone. I can't find it anywhere. What should I do?"]
    for answer in bank.classify_all(texts, multi=True):
        assert [one["label"] for one in answer["intents"]] == ["card_lost"]


def test_overlapping_labels_are_each_a_yes_or_a_no(client):
    actions, things = ["cancel", "change", "show"], ["card", "loan", "transfer"]
    frames = ["{} my {}", "please {} the {}", "I want to {} a {}"]
    rows = [
        {"text": frame.format(a, t), "labels": [a, t]} for a in actions for t in things for frame in frames
    ]
    client.ok("PATCH", f"/projects/{client.project}", {"multi_label": True})
    assert client.ok("POST", "/import", rows)["multi_label"]
    asked = {
        "could you cancel that loan": ["cancel", "loan"],
        "show me this card": ["card", "show"],
        "sing a song": [],
    }
    for answer, labels in zip(client.classify_all(list(asked), multi=True), asked.values(), strict=True):
        assert sorted(one["label"] for one in answer["intents"]) == labels
    evaluation = client.ok(
        "POST", "/evaluate", {"examples": [{"text": t, "labels": own} for t, own in asked.items()]}
    )
    assert (evaluation["micro_f1"], evaluation["macro_f1"]) == (1, 1)
    assert client.ok("POST", "/evaluate")["micro_f1"] > 0.9
    assert client.ok("GET", "/conflicts")["counts"]["duplicate"] == 0
    assert '"labels": ["cancel", "card"]' in client.get("/export").text


def test_reports_are_sorted_by_their_kind(client):
    def report(kind, topic):
        title, body = {
            "bug": (
                "Crash in {}",
                "Steps to reproduce: open it twice. Expected: no error. Actual: a segfault.",
            ),
            "feature": (
                "Add support for {}",
                "Motivation: it would be useful. Proposal: a new option for it.",
            ),
        }[kind]
        return f"{title.format(topic)}\n\n{body} " + f"Some details about {topic} follow here. " * 8

    topics = ["resizing", "the parser", "dark mode", "exports", "fonts", "logging"]
    client.teach({kind: [report(kind, topic) for topic in topics] for kind in ("bug", "feature")})
    texts = [report("bug", "printing"), report("feature", "printing"), f"{TALK} {TALK}"]
    answers = client.classify_all(texts)
    assert [one["label"] for one in answers] == ["bug", "feature", None]


def test_a_declined_text_is_still_ranked_under_a_model_whose_threshold_is_zero():
    classifier = Classifier(PLANS)
    runtime = classifier._project.index.model.runtime
    with patch.object(runtime, "manifest", runtime.manifest.model_copy(update={"threshold": 0})):
        answer = classifier.classify("I do not want to end my subscription")
    assert (answer.label, answer.negated) == (None, "end_subscription")
    assert answer.ranking[0].confidence > answer.ranking[1].confidence > 0
