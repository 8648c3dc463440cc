from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.support.bank import BANK
from tests.support.server import assert_problem


def texts(shown):
    return [example["text"] for example in shown["examples"]]


def test_a_posted_class_reads_back(client):
    body = {
        "name": "a",
        "examples": ["one", "two"],
        "description": "d",
        "threshold": 0.7,
        "metadata": {"n": [1.5]},
    }
    response = client.post("/classes", json=body)
    assert (response.status_code, response.headers["x-revision"], response.json()["revision"]) == (
        201,
        "1",
        1,
    )
    [created] = response.json()["classes"]
    assert created | {"examples": texts(created)} == body | {
        "id": created["id"],
        "group": None,
        "patterns": [],
    }
    assert client.ok("GET", "/classes/a") == created


@pytest.mark.parametrize(
    "name", ["faq/hours", "What is it?", "تحية", "a+b 100%", "/a//b/", "x\ny", "😀" * 256]
)
def test_any_name_works_in_a_path(client, name):
    path = f"/classes/{quote(name, safe='')}"
    assert client.put(path, json={"examples": ["hello"]}).status_code == 201
    assert client.ok("GET", path)["name"] == name
    assert client.classify("hello")["label"] == name
    assert client.delete(path).status_code == 204
    assert_problem(client.get(path), 404, "no class")


def test_names_and_examples_are_trimmed_and_compared_in_nfc(client):
    [created] = client.teach({" cafe\u0301\u00a0": ["the\u0301 ", "\ufeffthé", "Thé"]})["classes"]
    assert (created["name"], texts(created)) == ("café", ["thé", "Thé"])
    assert_problem(client.post("/classes", json={"name": "café"}), 409, "café")
    assert client.ok("GET", "/classes/cafe\u0301")["id"] == created["id"]


def test_a_list_is_stored_whole_or_not_at_all(bank):
    new = {"name": "new", "examples": ["x"]}
    assert_problem(bank.post("/classes", json=[new, {"name": "balance"}]), 409, "balance")
    assert_problem(
        bank.post("/classes", json=[new, {"name": "b", "examples": [" "]}]), 422, "[1].examples[0]"
    )
    assert_problem(bank.post("/classes", json=[new, new]), 422, "twice")
    listed = bank.get("/classes")
    assert (listed.json()["total"], listed.headers["x-revision"]) == (len(BANK), "1")


def test_put_replaces_all_but_the_ids_of_what_stays(client):
    before = client.ok(
        "PUT", "/classes/a", {"examples": ["stays", "goes"], "description": "d", "metadata": 1}
    )
    response = client.put("/classes/a", json={"examples": ["comes", "stays"]})
    after = response.json()
    assert (response.status_code, after["id"]) == (200, before["id"])
    assert after["examples"][0] == before["examples"][0]
    assert (texts(after), after["description"], after["metadata"]) == (["stays", "comes"], None, None)
    assert client.ok("GET", "/classes")["items"][0]["example_count"] == 2


def test_patch_changes_only_what_is_sent(bank):
    before = bank.ok("PATCH", "/classes/balance", {"description": "money left", "metadata": {"a": 1}})
    assert bank.classify("what is my balance")["label"] == "balance"
    after = bank.ok("PATCH", "/classes/balance", {"name": "funds", "metadata": None})
    assert after == before | {"name": "funds", "metadata": None}
    assert bank.classify("what is my balance")["label"] == "funds"
    assert_problem(bank.patch("/classes/funds", json={"name": "card_lost"}), 409, "card_lost")
    assert_problem(bank.patch("/classes/balance", json={}), 404)


@pytest.mark.parametrize("metadata", [0, False, "", "1.0", 1.0, [], 10**30, {"ключ": None}])
def test_metadata_comes_back_as_it_was_sent(client, metadata):
    client.ok("PUT", "/classes/a", {"examples": ["hello"], "metadata": metadata})
    assert repr(client.classify("hello")["metadata"]) == repr(metadata)


def test_lists_are_searched_and_paged(client):
    client.teach({"École": ["x"], "100%": [], "a_b": ["x", "y"], "axb": []})

    def found(**params):
        page = client.ok("GET", "/classes", **params)
        return [(item["name"], item["example_count"]) for item in page["items"]], page["total"]

    assert found(limit=2, offset=1) == ([("100%", 0), ("a_b", 2)], 4)
    assert found(q="COLE") == ([("École", 1)], 1)
    assert found(q="%") == ([("100%", 0)], 1)
    assert found(q="_") == ([("a_b", 2)], 1)


def test_ids_are_never_used_again(client):
    [first] = client.teach({"a": ["x"]})["classes"]
    client.ok("DELETE", "/classes/a")
    [second] = client.teach({"a": ["x"]})["classes"]
    assert second["id"] > first["id"]
    assert second["examples"][0]["id"] > first["examples"][0]["id"]


def test_a_write_at_an_old_revision_is_refused(bank):
    bank.ok("PATCH", "/classes/balance", {"threshold": 0.5}, if_revision=1)
    for method, path, body in [
        ("POST", "/classes", {"name": "new"}),
        ("PUT", "/classes/balance", {}),
        ("PATCH", "/classes/balance", {}),
        ("DELETE", "/classes/balance", None),
        ("POST", "/examples", {"label": None, "texts": ["x"]}),
        ("DELETE", f"/projects/{bank.project}", None),
    ]:
        response = bank.request(method, path, json=body, params={"if_revision": 1})
        assert_problem(response, 412, "revision 2")
        assert response.headers["x-revision"] == "2"


def test_of_writers_that_race_for_a_name_one_wins(client):
    with ThreadPoolExecutor(6) as pool:
        posts = pool.map(
            lambda n: client.post("/classes", json={"name": "a", "examples": [f"t{n}"]}), range(6)
        )
    assert sorted(response.status_code for response in posts) == [201] + [409] * 5
    assert client.ok("GET", "/examples")["total"] == 1
