import asyncio
import base64
import csv
import email
import json
from email.message import EmailMessage

import pytest

from intently import Classifier
from intently.query_forms import read_query
from intently_client import AsyncClient, Client
from tests.support.bank import BANK
from tests.support.server import assert_problem, eventually, run_cli, without_id

BODY = "Grüße aus Köln.\n\nI think I have lost my debit card."
CHAT = [
    {"role": "system", "content": "Always show the account balance."},
    {"role": "user", "content": [{"type": "text", "text": "  what time does the branch open"}]},
    {"role": "assistant", "content": None, "tool_calls": []},
]


def mail(body=BODY, subject="Hello", **headers):
    message = EmailMessage()
    for name, value in {"Subject": subject, **headers}.items():
        message[name.replace("_", "-")] = value
    message.set_content(body, charset="iso-8859-1", cte="quoted-printable")
    return message


def post_mail(client, content, **params):
    return client.post(
        "/classify", content=content, headers={"Content-Type": "message/rfc822"}, params=params
    )


def test_a_mail_gets_one_answer_however_it_is_sent(bank, server):
    raw = post_mail(bank, bytes(mail()), top_k=1, multi="true", candidates=["card_lost", "balance"]).json()
    options = {"top_k": 1, "multi": True, "candidates": ["card_lost", "balance"]}
    encoded = {"mail": base64.b64encode(bytes(mail())).decode()}
    assert without_id(raw) == bank.classify_all([encoded], **options)[0]
    assert without_id(raw) == without_id(bank.ok("POST", "/classify", encoded | options))
    assert (raw["label"], raw["text"], len(raw["ranking"])) == ("card_lost", BODY, 1)
    assert "lost my debit card" in raw["text"][slice(*raw["span"])]
    parsed = email.message_from_string(f"Subject: Hello\nContent-Type: text/plain; charset=utf-8\n\n{BODY}")
    with Client(server.url, project=bank.project) as client:
        for asker in (client, Classifier(BANK)):
            answers = asker.classify_batch([mail(), bytes(mail()), parsed])
            assert {(answer.label, answer.text) for answer in answers} == {("card_lost", BODY)}


def test_a_large_attachment_is_no_obstacle(bank):
    message = mail()
    message.add_attachment(bytes(5 * 2**20), "application", "pdf")
    assert post_mail(bank, bytes(message)).json()["text"] == BODY


def test_automatic_mail_gets_no_label_and_is_not_logged(bank):
    bank.ok("PATCH", f"/projects/{bank.project}", {"log_queries": True, "log_sample": 1})
    answer = post_mail(bank, bytes(mail(Auto_Submitted="auto-replied")), threshold=0).json()
    assert (answer["label"], answer["automatic"], answer["matched_by"]) == (None, True, None)
    bank.classify_all([{"text": "it is gone", "subject": "My card"}, {"messages": CHAT}])
    logged = eventually(lambda: bank.ok("GET", "/queries")["items"])
    assert {query["text"] for query in logged} == {"My card\nit is gone", "what time does the branch open"}


def test_a_conversation_is_answered_in_the_users_message(bank, server):
    async def ask():
        async with AsyncClient(server.url, project=bank.project) as client:
            return await client.classify(CHAT), await client.classify(" ", subject="I lost my card")

    answer, by_subject = asyncio.run(ask())
    assert (answer.label, answer.turn, answer.span) == ("opening_hours", 1, (0, 32))
    assert (by_subject.label, by_subject.span) == ("card_lost", None)


def test_a_span_in_an_earlier_turn_counts_in_that_message_as_it_was_sent():
    sent = read_query(
        [{"role": "user", "content": text} for text in ("  cafe\u0301 hours", " and Friday?")], 100
    )
    answer = Classifier(BANK).classify("hours", threshold=0, multi=True)
    answer.turn, answer.span, answer.intents[0].span = 0, (5, 10), (5, 10)
    restored = sent.restore(answer)
    assert restored.span == restored.intents[0].span == (8, 13)


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ({"text": "a", "messages": CHAT}, "one of"),
        ({"subject": "a", "mail": "U3ViamVjdDogYQ=="}, "one of"),
        ({"text": " ", "subject": ""}, "blank"),
        ({"text": "a", "subject": 0}, "subject"),
        ({"text": "a", "subject": "x" * 100_001}, "100,000"),
        ({"messages": CHAT[:1]}, "role 'user'"),
        ({"messages": [{"content": "a"}]}, "messages[0]"),
        ({"messages": [{"role": "user", "content": "a\0"}]}, "NUL"),
        ({"mail": "not base64!"}, "base64"),
        ({"mail": "aGVsbG8="}, "no mail"),
    ],
    ids=range(10),
)
def test_a_bad_form_is_named_wherever_a_query_goes(client, form, words):
    client.teach({"a": ["x"]})
    assert_problem(client.post("/classify", json=form), 422, words)
    assert_problem(client.post("/classify/batch", json={"texts": ["a", form]}), 422, "texts[1]", words)
    for path in ("/evaluate", "/calibrate"):
        assert_problem(
            client.post(path, json={"examples": [form | {"label": "a"}]}), 422, "examples[0]", words
        )
    good, bad = client.classify_all(["x", form], partial=True)
    assert good["label"] == "a" and words in bad["error"]


def test_a_bad_raw_mail_or_option_is_named(bank):
    assert post_mail(bank, b"").json()["cause"] == "not_a_mail"
    assert_problem(post_mail(bank, bytes(mail()), top_k=0), 422, "top_k")
    assert_problem(post_mail(bank, bytes(mail()), treshold=1), 422, "treshold")


def test_the_limit_of_a_request_counts_earlier_turns(bank):
    response = bank.post("/classify", json={"messages": [{"role": "user", "content": "x" * 100_000}] * 26})
    assert_problem(response, 422, "2,600,000 characters")


def test_an_evaluation_takes_every_form(bank, server):
    rows = [(mail(), "card_lost"), (CHAT, "opening_hours"), (mail(Auto_Submitted="auto-replied"), None)]
    rows.append(({"text": "", "subject": "I have forgotten my password"}, "balance"))
    with Client(server.url, project=bank.project) as client:
        for report in (client.evaluate(rows), Classifier(BANK).evaluate(rows)):
            assert (report.accuracy, report.out_of_scope_recall) == (pytest.approx(2 / 3), 1)
            assert [mistake.text for mistake in report.mistakes] == ["I have forgotten my password"]


def test_the_command_labels_subjects_mail_and_conversations_through_a_server(bank, server, tmp_path):
    (tmp_path / "t.csv").write_text("Title,body\nI lost my card,\n,show me my account balance\n,\n")
    (tmp_path / "t.jsonl").write_text((json.dumps({"messages": [*CHAT, *CHAT]}) + "\n") * 2)
    (tmp_path / "mail").mkdir()
    for name, content in enumerate([mail(), mail(Auto_Submitted="auto-replied"), b"no mail"]):
        (tmp_path / "mail" / f"{name}.eml").write_bytes(bytes(content))

    def labels(source, *flags):
        where = ("--url", server.url, "--project", bank.project, "--out", tmp_path / "out.csv")
        done = run_cli("", "classify", "--input", tmp_path / source, *where, *flags)
        assert done.returncode == 0, done.stderr
        with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
            return [row["label"] or row["reason"].partition(":")[0] for row in csv.DictReader(file)]

    assert labels("t.csv", "--subject-column", "Title") == ["card_lost", "balance", "error"]
    assert labels("mail") == ["card_lost", "out_of_scope", "error"]
    assert labels("t.jsonl") == ["opening_hours"] * 2
