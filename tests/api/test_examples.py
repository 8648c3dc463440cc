from concurrent.futures import ThreadPoolExecutor

from tests.support.server import assert_problem


def add(client, label, *texts):
    return client.ok("POST", "/examples", {"label": label, "texts": texts})["ids"]


def counts(client):
    return {item["name"]: item["example_count"] for item in client.ok("GET", "/classes")["items"]}


def test_a_text_is_kept_once_in_a_class_and_in_each_class(client):
    client.teach({"a": [], "b": []})
    for label in ("a", "b", None):
        first, second, again = add(client, label, "one", "two", " one")
        assert first == again != second
        assert add(client, label, "two") == [second]
    assert counts(client) == {"a": 2, "b": 2}
    assert client.ok("GET", "/examples")["total"] == 6


def test_examples_are_listed_by_label_and_text(bank):
    [example_id] = add(bank, None, "Lost in Translation")
    unlabelled = {"items": [{"id": example_id, "text": "Lost in Translation", "label": None}], "total": 1}
    assert bank.ok("GET", "/examples", out_of_scope=True) == unlabelled
    assert [item["label"] for item in bank.ok("GET", "/examples", q="lost")["items"]] == ["card_lost", None]
    assert bank.ok("GET", "/examples", label="balance", q="how much")["total"] == 2
    assert bank.ok("GET", "/examples", label="", q="")["total"] == 21


def test_an_unknown_label_is_a_404(bank):
    [example_id] = add(bank, None, "x")
    assert_problem(bank.post("/examples", json={"label": "nope", "texts": ["x"]}), 404, "nope")
    assert_problem(bank.patch(f"/examples/{example_id}", json={"label": "nope"}), 404, "nope")
    assert_problem(bank.get("/examples", params={"label": "nope"}), 404, "nope")


def test_answers_follow_an_example_as_it_moves(bank):
    [example_id] = add(bank, "balance", "purple elephant")
    path = f"/examples/{example_id}"
    for label in ("card_lost", None, "opening_hours"):
        assert bank.ok("PATCH", path, {"label": label}) == {
            "id": example_id,
            "text": "purple elephant",
            "label": label,
        }
        assert bank.classify("purple elephant")["label"] == label
    assert bank.ok("PATCH", path, {"text": "green giraffe"})["label"] == "opening_hours"
    assert bank.classify("green giraffe")["label"] == "opening_hours"
    assert counts(bank) == {"card_lost": 5, "balance": 5, "opening_hours": 6, "reset_password": 5}
    assert bank.delete(path).status_code == 204
    assert bank.classify("green giraffe")["label"] is None
    assert_problem(bank.delete(path), 404)


def test_moving_onto_the_same_text_leaves_one(client):
    a, b = client.teach({"a": ["same"], "b": ["same"]})["classes"]
    assert (
        client.ok("PATCH", f"/examples/{a['examples'][0]['id']}", {"label": "b"})["id"]
        == b["examples"][0]["id"]
    )
    assert counts(client) == {"a": 0, "b": 1}


def test_another_projects_example_cannot_be_reached(server, bank):
    [example_id] = add(bank, None, "private")
    other = server.client()
    other.teach({"a": []})
    assert_problem(other.patch(f"/examples/{example_id}", json={"label": "a"}), 404)
    assert_problem(other.delete(f"/examples/{example_id}"), 404)


def test_many_writers_on_one_class_lose_nothing(client):
    client.teach({"a": []})
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: add(client, "a", f"text {n}", "shared"), range(16)))
    assert counts(client) == {"a": 17}
    assert client.classify("shared")["revision"] == 17
