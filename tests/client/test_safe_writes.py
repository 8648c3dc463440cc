import pytest

from intently_client import Client, IntentlyError


@pytest.fixture
def intently(server, client):
    with Client(server.url, project=client.project) as intently:
        yield intently


def test_a_write_names_the_class_that_has_the_same_words(intently):
    intently.put_class("cancel", ["cancel my order"])
    assert [other.label for other in intently.put_class("refund", ["Cancel my order"]).elsewhere] == [
        "cancel"
    ]
    rival, lone = intently.add_examples(None, ["CANCEL MY ORDER", "a pizza"])
    assert ([other.label for other in rival.elsewhere], lone.elsewhere) == (["cancel", "refund"], [])


def test_an_uploaded_query_is_erased_by_the_address_that_was_masked_in_it(intently):
    intently.upload_queries(["I am ada@example.org of 5 Elm Road", "I am bob@example.org of Oak Lane"])
    seen = intently.erase("ada@example.org", dry_run=True)
    assert [(found.kind, found.text) for found in seen.matches] == [("query", "I am [email] of 5 Elm Road")]
    with pytest.raises(IntentlyError, match="has changed"):
        intently.erase("a", match="substring", preview=seen.preview)
    assert intently.erase("ada@example.org", preview=seen.preview).queries == 1
    assert [query.text for query in intently.list_queries()] == ["I am [email] of Oak Lane"]
