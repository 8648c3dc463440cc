"""Subjects, conversations and mails; groups and patterns; the guarantee."""

import re

from playwright.sync_api import expect

from tests.support.bank import TRAFFIC
from tests.support.console import settings_of, stored

MAIL = "From: ada@example.org\nSubject: hello\nContent-Type: text/plain; charset=iso-8859-1\n{}\n{}\n"


def test_a_subject_a_conversation_and_a_mail_are_asked(console, bank):
    page, label = console.page, console.answer.get_by_role("heading")
    console.open(bank, "query")
    page.get_by_label("Subject").fill("I lost my card")
    console.ask("")
    page.reload()
    expect(label).to_have_text("card_lost")
    expect(console.answer).to_contain_text("Decided bythe subject")

    page.get_by_label("Conversation").check()
    for place, words in enumerate(["hello", "How can I help?", "what is my balance"]):
        page.get_by_label("What was said").nth(place).fill(words)
    page.keyboard.press("Enter")
    expect(label).to_have_text("balance")
    expect(console.answer).to_contain_text("It is a stored example")
    expect(console.answer).to_contain_text("Decided bymessage 3")

    console.choose_file(MAIL.format("", "When does the café branch open?"), "a.eml", "iso-8859-1")
    expect(console.card("What decided")).to_contain_text("café")
    console.button("This one: opening_hours").click()
    console.says("Stored under")
    assert ("When does the café branch open?", "opening_hours") in stored(bank)

    for source, words in (
        (MAIL.format("Auto-Submitted: auto-replied\n", "I lost my card"), "a program sent it"),
        ("just some words", "This is not a raw mail"),
    ):
        page.get_by_label("Source of the mail").fill(source)
        console.button("Classify").click()
        expect(console.main).to_contain_text(words)
    console.allow_refusals(422)


def test_a_pattern_is_tried_before_it_is_saved_and_a_group_is_answered_and_evaluated(console, bank):
    console.open(bank, "class?name=card_lost")
    console.button("Edit class").click()
    patterns = console.dialog.get_by_label("Patterns")
    patterns.fill("(?=card)")  # a browser would take it
    console.button("Try on the stored examples").click()
    console.shows_alert("RE2 cannot read it")
    patterns.fill("\\bCAN'T\\b\nCL-\\d{4}")
    console.button("Try on the stored examples").click()
    expect(console.dialog).to_contain_text("matches 1 example of this class, and 1 of other labels")
    expect(console.dialog.get_by_role("listitem")).to_have_text(["I can't log in to the appreset_password"])
    assert console.writes == []
    patterns.fill("CL-\\d{4}")
    console.dialog.get_by_label("Group").fill("cards")
    console.button("Save").click()
    console.says("Saved")
    expect(console.main).to_contain_text("Group cards")

    console.open(bank, "query?text=about cl-1234")
    expect(console.answer).to_contain_text("A pattern of the class matches it")
    expect(console.answer).to_contain_text("Groupcards")
    console.visit("Evaluation")
    console.button("Run evaluation").click()
    [group] = bank.ok("POST", "/evaluate", {})["groups"]
    expect(console.card("Groups").get_by_role("row", name="cards")).to_contain_text(f"{group['recall']:.0%}")
    console.allow_refusals(422)


def test_a_sample_leads_to_a_guarantee_which_a_later_write_makes_stale(console, server, bank):
    sample = server.client()
    sample.ok("POST", "/import", TRAFFIC)
    console.open(bank, "evaluate")
    console.main.get_by_label("Test set").select_option(sample.project)
    wanted = console.page.get_by_label("Precision, in %")
    wanted.fill("99.9")
    console.button("Guarantee it…").click()
    console.shows_alert("at best")
    wanted.fill("60")
    console.button("Guarantee it…").click()
    expect(console.dialog.get_by_role("img")).to_have_accessible_name(re.compile("60.0% precision"))
    bank.ok("POST", "/examples", {"label": None, "texts": ["I lost my keys"]})
    console.button("Guarantee").click()
    console.shows_alert("Nothing was done")
    assert settings_of(bank)["guarantee"] is None
    shown = console.dialog.inner_text()
    console.pause()
    console.button("Guarantee").click()
    console.says("Guaranteed 60.0% precision")
    guarantee = settings_of(bank)["guarantee"]
    recorded = {
        row["name"]: row["new"] for row in bank.ok("GET", f"/history/{guarantee['revision']}")["settings"]
    }
    assert f"threshold is {recorded['threshold']:.3f}" in shown and f"{guarantee['coverage']:.1%}" in shown

    console.visit("Settings")
    expect(console.card("Guarantee")).to_contain_text("In force")
    console.page.get_by_label("Share of queries out of scope").fill("35")
    console.button("Save").click()
    console.says("Saved “Share of queries out of scope”")
    assert settings_of(bank)["out_of_scope_share"] == 0.35
    expect(console.card("Guarantee")).to_contain_text("Stale")
    console.undo()
    expect(console.page.get_by_label("Share of queries out of scope")).to_have_value("")
    console.allow_refusals(422)
