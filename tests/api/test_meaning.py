"""Texts that name an action and ask for another, or for none, with the default model."""

import pytest

HOME = {
    "light_on": ["turn on the lights", "switch the hall light on", "lamp on please"],
    "light_off": ["turn off the lights", "switch the hall light off", "lamp off please"],
    "unlock_door": ["unlock the front door", "unlock the door", "please unlock the side door"],
    "send_message": ["text mum that I am on my way", "tell Priya I will be late", "send a message to Tom"],
    "play_music": ["play some jazz", "put on my running playlist", "play the new album"],
}
DESK = {
    "cancel_plan": ["cancel my plan", "I want to end my membership", "stop my subscription from renewing"],
    "change_plan": ["change my plan", "I want a cheaper plan", "switch me to another plan"],
    "invoice_copy": ["send me a copy of my invoice", "I need last month's bill", "can I get a receipt"],
    "translate": ["translate this into French", "say hello in Spanish", "translate to Italian: good morning"],
}
DUTCH_HEADER = "Van: Piet <p@example.nl>\nVerzonden: maandag 3 juni 2024 10:12\nAan: Support\nOnderwerp: plan"


@pytest.fixture
def backend():
    return "sqlite"


@pytest.mark.parametrize(
    ("classes", "text", "label", "negated"),
    [
        (DESK, "please do not cancel my plan", None, "cancel_plan"),
        (DESK, "Cancel my plan. Actually, don't.", None, "cancel_plan"),
        (DESK, "don't cancel it, just move me to a cheaper plan", "change_plan", "cancel_plan"),
        (HOME, "turn off the lamp, sorry, I mean turn it on", "light_on", "light_off"),
        (HOME, "tell Sam to unlock the door", "send_message", None),
        (DESK, "Translate to German: I want to cancel my plan", "translate", None),
        (HOME, "what happens if I unlock the door?", None, None),
        (HOME, "I turned the lights off an hour ago", None, None),
        (HOME, "my daughter always switches the lamp on at night", None, None),
        (DESK, "Your invoice for March is ready. Thank you for being a customer.", None, None),
        (DESK, f"Could you send February's bill?\n\n{DUTCH_HEADER}\n\nCancel my plan", "invoice_copy", None),
        (
            DESK,
            "I am out until 6 May and will answer then. For invoices, write to a@example.com.",
            None,
            None,
        ),
    ],
)
def test_what_is_asked_for_decides_and_not_what_is_named(client, classes, text, label, negated):
    client.teach(classes)
    answer = client.classify(text)
    assert (answer["label"], answer["negated"]) == (label, negated)


def test_a_problem_that_is_only_stated_is_found_in_a_chatty_mail(client):
    client.teach(DESK | {"outage": ["The site is down", "Nothing loads for our team", "Is there an outage?"]})
    mail = (
        "Hi all,\n\nHope the week is treating you kindly. We are in the middle of our spring sale here.\n"
        "Your site has been down for ten minutes and nobody can get in.\n\nMany thanks,\nOperations\n\n"
        "This message is confidential. If you received it in error, please notify the sender and delete it."
    )
    assert client.classify(mail)["label"] == "outage"
