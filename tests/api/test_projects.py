from tests.support.server import assert_problem


def test_an_unknown_project_is_a_404_and_a_failed_write_does_not_create_it(client):
    assert_problem(client.delete("/classes/a"), 404)
    assert_problem(client.post("/examples", json={"label": "a", "texts": ["x"]}), 404)
    assert_problem(client.post("/classes", json={"name": "a"}, params={"if_revision": 5}), 412)
    for path in ("/classes", "/examples", "/info", f"/projects/{client.project}"):
        assert_problem(client.get(path), 404, client.project)
    assert_problem(client.post("/classify", json={"text": "hi"}), 404, client.project)


def test_default_always_exists(server):
    default = server.client("default")
    revision = default.teach({"a": ["hello"]})["revision"]
    assert default.classify("hello")["label"] == "a"
    default.ok("DELETE", "/projects/default")
    answer = default.classify("hello")
    assert (answer["label"], answer["reason"], answer["ranking"]) == (None, "no_classes", [])
    assert answer["revision"] > revision


def test_settings_change_one_at_a_time(bank):
    path = f"/projects/{bank.project}"
    before = bank.ok("GET", path)
    assert (before["class_count"], before["retriever"], before["log_queries"]) == (4, "faiss", False)
    bank.ok("PATCH", path, {"retriever": "bm25", "threshold": 0.3})
    after = bank.ok("PATCH", path, {"log_queries": True, "threshold": None})
    assert after == before | {"retriever": "bm25", "log_queries": True, "revision": 3}
    assert after in bank.ok("GET", "/projects", limit=1000)["items"]
    assert bank.classify("my card", explain=True) == bank.classify("my card", explain=True, retriever="bm25")
    assert bank.classify("my card", explain=True) != bank.classify("my card", explain=True, retriever="faiss")


def test_info_names_the_model_that_answers(bank):
    info = bank.ok("GET", "/info")
    assert info["model"] == bank.classify("hi")["model"]
    assert 0 < info["threshold"] < 1
    assert info["limits"]["max_batch"] == 256
