from tests.support.server import assert_problem

KEY = "a-key-that-is-long-enough"


def parse(client, text):
    return client.ok("POST", "/model/parse", {"text": text, "message_id": "1", "sender": "ignored"})


def test_the_answer_has_rasas_shape(bank):
    form = {"content-type": "application/x-www-form-urlencoded"}  # as `curl -d` sends it
    parsed = bank.post("/model/parse", content='{"text": " I can\'t find my card!"}', headers=form).json()
    answer = bank.classify("I can't find my card!", top_k=10)
    ranking = [{"name": one["label"], "confidence": one["confidence"]} for one in answer["ranking"]]
    assert parsed == {
        "text": " I can't find my card!",
        "intent": {"name": "card_lost", "confidence": answer["confidence"]},
        "entities": [],
        "text_tokens": [[1, 2], [3, 8], [9, 13], [14, 16], [17, 21]],
        "intent_ranking": ranking,
    }


def test_the_fallback_leads_the_ranking(bank):
    bank.ok("PATCH", f"/projects/{bank.project}", {"threshold": 1.0})
    for text in ("qwpoeirutz", "I lost my card"):
        parsed = parse(bank, text)
        assert parsed["intent"]["name"] == "nlu_fallback"
        assert parsed["intent"] == parsed["intent_ranking"][0]
        assert parsed["intent"]["confidence"] >= parsed["intent_ranking"][1]["confidence"]


def test_blank_text_has_no_intent(bank):
    for text in ("", " \u200b"):
        assert parse(bank, text)["intent"] == {"name": None, "confidence": 0.0}


def test_a_buttons_payload_names_its_intent(bank):
    assert parse(bank, "/restart")["intent"] == {"name": "restart", "confidence": 1.0}
    assert parse(bank, "/balance@0.8")["intent"] == {"name": "balance", "confidence": 0.8}
    [entity] = parse(bank, '/inform{"city": "Oslo"}')["entities"]
    assert (entity["entity"], entity["value"], entity["start"], entity["end"]) == ("city", "Oslo", 7, 23)
    assert parse(bank, "/ I lost my card")["intent"]["name"] == "card_lost"


def test_retrieval_intents_come_in_rasas_way_on_request(client):
    client.teach({"faq/hours": ["when do you open"], "faq/place": ["where is the shop"], "greet": ["hi"]})
    message = {"text": "when do you open"}
    assert parse(client, **message)["intent"]["name"] == "faq/hours"
    for parsed in (
        client.ok("POST", "/model/parse", message, retrieval_intents=True),
        client.ok("POST", f"/rasa/{client.project}/model/parse", message),
    ):
        assert [one["name"] for one in parsed["intent_ranking"]] == ["faq", "greet"]
        for key in ("faq", "default"):
            assert parsed["response_selector"][key]["response"]["intent_response_key"] == "faq/hours"


def test_the_key_may_come_in_the_body(shared_server):
    server = shared_server("sqlite", api_key=KEY)
    with server.client(key=KEY) as owner, server.client(owner.project, key="") as rasa:
        owner.teach({"greet": ["hi"]})
        assert rasa.ok("POST", "/model/parse", {"text": "hi", "token": KEY})["intent"]["name"] == "greet"
        for token in (None, KEY + "x"):
            assert_problem(rasa.post("/model/parse", json={"text": "hi", "token": token}), 401)


def test_what_cannot_be_read_is_refused(bank):
    for body in ({}, {"text": 1}, {"text": "a\0"}, {"text": "a" * 100_001}, {"text": "a" + "\u0301" * 300}):
        assert_problem(bank.post("/model/parse", json=body), 422)


def test_a_java_client_is_answered_though_it_offers_http_2(bank):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEAAEAA"}
    response = bank.post("/model/parse", json={"text": "I lost my card"}, headers=offer)
    assert response.status_code == 200, response.text
    assert response.json()["intent"]["name"] == "card_lost"
