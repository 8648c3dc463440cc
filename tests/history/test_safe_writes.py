"""A write does what its dry run showed, and an undo gives back all that the write took."""

import pytest

from tests.support.databases import OF_PROJECT, run_sql
from tests.support.server import assert_problem

ASKED, UPLOADED = "order a large pizza", "will it rain in Paris"


def queries(client):
    return {query["text"]: query for query in client.ok("GET", "/queries")["items"]}


def configure(client, **settings):
    client.ok("PATCH", f"/projects/{client.project}", settings)


def label(client, *texts, **more):
    ids = [queries(client)[text]["id"] for text in texts]
    return client.ok("POST", "/review", {"ids": ids, "label": "new", **more})["revision"]


def listed(erasure):
    return sorted((found["kind"], found["text"]) for found in erasure["matches"])


@pytest.fixture
def inbox(bank):
    configure(bank, log_queries=True, log_sample=1)
    bank.ok("POST", "/queries", {"texts": [UPLOADED] * 3})
    bank.classify(ASKED)
    answer = bank.ok("POST", "/classify", {"text": ASKED})
    bank.ok("POST", "/feedback", {"id": answer["id"], "label": "pizza"})
    return bank


@pytest.mark.parametrize("history_days", [90, 0])
def test_a_pinned_promotion_takes_no_later_write_along(server, bank, history_days):
    live = server.client()
    configure(bank, history_days=history_days)
    live.ok("POST", "/promote", {"from": bank.project})
    bank.teach({"new": ["a new text"]})
    seen = live.ok("POST", "/promote", {"from": bank.project}, dry_run=True)
    bank.ok("DELETE", "/classes/balance")
    pinned = {"from": bank.project, "revision": seen["from_revision"]}
    done = live.post("/promote", json=pinned, params={"if_revision": seen["revision"]})
    if history_days:
        assert done.json() == seen | {"dry_run": False, "revision": 2}
    else:
        assert_problem(done, 410)
    live.ok("GET", "/classes/balance")


def test_a_pinned_promotion_is_refused_after_an_erasure_in_its_source(server, bank):
    live = server.client()
    seen = live.ok("POST", "/promote", {"from": bank.project}, dry_run=True)
    bank.ok("POST", "/erase", {"containing": "card"})
    pinned = {"from": bank.project, "revision": seen["from_revision"]}
    assert_problem(live.post("/promote", json=pinned, params={"if_revision": 0}), 409, "erasure")


@pytest.mark.parametrize("way", ["undo", "to"])
def test_taking_a_labelling_back_restores_its_queries_and_taking_that_back_removes_them(inbox, way):
    before = queries(inbox)
    assert (before[ASKED]["count"], before[ASKED]["feedback"]) == (2, {"label": "pizza"})
    revision = label(inbox, ASKED, UPLOADED, edits=[{"id": before[ASKED]["id"], "text": "one margherita"}])
    for restored, removed, expected in [(2, 0, before), (0, 2, {}), (2, 0, before)]:
        body = {way: revision - (way == "to")}
        seen = inbox.ok("POST", "/revert", body, dry_run=True)
        done = inbox.ok("POST", "/revert", body)
        revision += 1
        assert done == seen | {"dry_run": False, "revision": revision}
        assert (done["queries_restored"], done["queries_removed"]) == (restored, removed)
        assert queries(inbox) == expected
    assert inbox.ok("GET", "/review")["queries"] == 2


def test_a_restored_query_joins_its_repeat_and_other_labellings_stay(inbox):
    first = label(inbox, ASKED, label=None)
    label(inbox, UPLOADED)
    inbox.classify(ASKED)
    assert queries(inbox)[ASKED]["count"] == 1
    inbox.ok("POST", "/revert", {"undo": first})
    assert {text: query["count"] for text, query in queries(inbox).items()} == {ASKED: 3}
    inbox.ok("POST", "/revert", {"to": first - 1})
    assert {text: query["count"] for text, query in queries(inbox).items()} == {ASKED: 3, UPLOADED: 3}


def test_no_undo_brings_back_an_erased_query(inbox):
    revision = label(inbox, ASKED, UPLOADED, edits=[{"id": queries(inbox)[UPLOADED]["id"], "text": "rain?"}])
    assert listed(inbox.ok("POST", "/erase", {"containing": "paris"}, dry_run=True)) == [
        ("history", UPLOADED)
    ]
    erased = inbox.ok("POST", "/erase", {"containing": "paris"})
    assert_problem(inbox.post("/revert", json={"undo": erased["revision"]}), 409, "erasure")
    assert inbox.ok("POST", "/revert", {"undo": revision})["queries_restored"] == 1
    assert list(queries(inbox)) == [ASKED]


def test_a_labelled_query_goes_with_the_history(server, inbox):
    label(inbox, ASKED)
    kept = f"SELECT text FROM labelled_queries WHERE {OF_PROJECT}"
    assert run_sql(server.database_url, kept, name=inbox.project) == [(ASKED,)]
    configure(inbox, history_days=0)
    assert run_sql(server.database_url, kept, name=inbox.project) == []


def test_an_erasure_lists_what_goes_and_takes_whole_words_only(server, client):
    client.headers["X-Author"] = "Ian Smith"
    texts = ["I am Ian", "Ian was here", "a vegetarian dish"]
    metadata = {"variant": "Indian", "Ian": 1250, "owner": "ask Ian"}
    client.ok(
        "PUT", "/classes/food", {"examples": texts, "description": "as Ian likes", "metadata": metadata}
    )
    client.ok(
        "PUT", "/classes/food", {"examples": texts[::2], "description": "as Ian likes", "metadata": metadata}
    )
    client.ok("POST", "/feedback", {"text": "where is Ian", "label": "for Ian"})
    seen = client.ok("POST", "/erase", {"containing": "ian"}, dry_run=True)
    assert listed(seen) == [
        ("author", "Ian Smith"),
        ("description", "as Ian likes"),
        ("example", "I am Ian"),
        ("history", "Ian was here"),
        ("label", "for Ian"),
        ("metadata", "ask Ian"),
        ("query", "where is Ian"),
    ]
    assert "keys of metadata" in seen["warnings"][0]
    wider = client.ok("POST", "/erase", {"containing": "ian", "match": "substring"}, dry_run=True, limit=2)
    assert (wider["examples"], len(wider["matches"]), wider["matches_total"]) == (2, 2, 9)

    done = client.ok("POST", "/erase", {"containing": "ian", "preview": seen["preview"]})
    assert done == seen | {"matches": [], "dry_run": False, "revision": 3}
    food = client.ok("GET", "/classes/food")
    assert [example["text"] for example in food["examples"]] == ["a vegetarian dish"]
    assert food["metadata"] == metadata | {"owner": "ask [erased]"}
    assert {entry["author"] for entry in client.ok("GET", "/history")["items"]} == {"[erased] Smith"}
    assert client.ok("POST", "/erase", {"containing": "ian"}, dry_run=True)["matches"] == []


def test_a_confirmed_erasure_takes_nothing_that_was_logged_after_its_preview(inbox):
    seen = inbox.ok("POST", "/erase", {"containing": "pizza"}, dry_run=True)
    inbox.classify("a pizza for Ada")
    refused = inbox.post("/erase", json={"containing": "pizza", "preview": seen["preview"]})
    assert (refused.status_code, refused.json()["code"]) == (409, "preview_outdated")
    assert len(queries(inbox)) == 3


def test_a_deleted_classes_name_is_erased_from_the_statistics(bank):
    for name in ("ask Ada", "ask ADA"):
        bank.teach({name: [f"put me through, {name[-1].isupper()}"]})
        bank.classify(f"put me through, {name[-1].isupper()}")
        bank.ok("DELETE", f"/classes/{name}")
    bank.ok("POST", "/erase", {"containing": "Ada"})
    assert [(row["label"], row["queries"]) for row in bank.ok("GET", "/stats")["classes"]] == [
        ("ask [erased]", 2)
    ]


@pytest.mark.parametrize(
    ("written", "sought"),
    [
        ("Ada@Example.org", "ada@example.org"),
        ("ada@example.org", "am ada@example.org of"),
        ("+1 (415) 555-2671", "4155552671"),
        ("4012 8888 8888 1881", "4012-8888-8888-1881"),
    ],
)
def test_a_masked_value_is_found_in_queries_examples_history_and_promoted_copies(
    server, inbox, written, sought
):
    inbox.classify_all([f"I am {written} of {street}" for street in ("Elm Road", "Oak Lane", "Ash Way")])
    inbox.classify("I am bob@example.org or 415 555 2672 of Fir Street")
    elm, oak, ash = (next(text for text in queries(inbox) if word in text) for word in ("Elm", "Oak", "Ash"))
    label(inbox, ash, label="gone")
    inbox.ok("DELETE", "/classes/gone")
    label(inbox, oak, edits=[{"id": queries(inbox)[oak]["id"], "text": f"{oak}!"}])
    live = server.client()
    live.ok("POST", "/promote", {"from": inbox.project})
    body = {"containing": sought}
    assert listed(live.ok("POST", "/erase", body, dry_run=True)) == [("example", f"{oak}!")]
    assert listed(inbox.ok("POST", "/erase", body, dry_run=True)) == [
        ("example", f"{oak}!"),
        ("history", ash),
        ("history", oak),
        ("query", elm),
    ]
    inbox.ok("POST", "/erase", body)
    hashed = run_sql(
        server.database_url,
        f"SELECT DISTINCT digest FROM masked_values WHERE {OF_PROJECT}",
        name=inbox.project,
    )
    assert len(hashed) == 1  # Bob's


def test_every_write_of_examples_names_another_class_that_has_their_words(bank):
    def rivals(*request):
        return [(other["label"], other["text"]) for other in bank.ok(*request).get("elsewhere", [])]

    cancel = ("cancel", "cancel my order")
    both = [{"name": "cancel", "examples": [cancel[1]]}, {"name": "other", "examples": ["Cancel my order"]}]
    assert rivals("POST", "/classes", both) == [cancel, ("other", "Cancel my order")]
    assert rivals("PUT", "/classes/other", {"examples": ["CANCEL  my order!"]}) == [cancel]
    assert rivals("PUT", "/classes/other", {"examples": ["something else"]}) == []
    [example] = bank.ok("GET", "/classes/other")["examples"]
    assert rivals("PATCH", f"/examples/{example['id']}", {"text": "Cancel My Order"}) == [cancel]
    moved = {"label": "balance", "texts": ["Cancel My Order"], "move": True}
    assert rivals("POST", "/examples", moved) == [cancel]
    bank.ok("POST", "/queries", {"texts": ["Cancel my order."]})
    decision = {"ids": [queries(bank)["Cancel my order."]["id"]], "label": "balance"}
    assert rivals("POST", "/review", decision) == [cancel]


def test_feedback_takes_only_an_id_that_this_database_signed(bank):
    given = bank.ok("POST", "/classify", {"text": "I lost my card"})["id"]
    altered = [given[:place] + "AB"[given[place] == "A"] + given[place + 1 :] for place in range(len(given))]
    for made_up in [*altered, given[:35], f"{given}=", f" {given}", "é", ""]:
        assert_problem(bank.post("/feedback", json={"id": made_up, "label": None}), 422, "id")
    assert bank.ok("GET", "/stats")["feedback"] == 0
    bank.ok("POST", "/feedback", {"id": given, "label": None})
