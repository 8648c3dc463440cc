def test_a_group_suggests_a_class_only_if_its_queries_are_in_scope(bank):
    bank.ok("PATCH", f"/projects/{bank.project}", {"log_queries": True})
    bank.classify_all(["my card has gone missing", "order a large pizza"], threshold=1)
    groups = {one["text"]: one for one in bank.ok("GET", "/review")["items"]}
    assert groups["my card has gone missing"]["guess"] == "card_lost"
    assert groups["order a large pizza"]["guess"] is None
    assert groups["order a large pizza"]["queries"][0]["guess"] is not None
