import pytest

from intently.api.batches import STREAMED_BYTES
from tests.support.bank import BANK
from tests.support.server import assert_problem

GOOD = BANK["balance"][0]
BAD = {"blank": " \n", "NUL": "a\0b", "100,000": "a" * 100_001, "string": None}


@pytest.mark.parametrize("words", BAD)
def test_a_bad_text_is_named_by_its_index(bank, words):
    response = bank.post("/classify/batch", json={"texts": [GOOD, GOOD, BAD[words]]})
    assert_problem(response, 422, "texts[2]", words)
    assert response.json()["index"] == 2


def test_a_partial_batch_answers_the_good_texts_in_their_places(bank):
    texts = [text for bad in BAD.values() for text in (bad, GOOD)]
    results = bank.classify_all(texts, partial=True)
    assert [one["label"] for one in results[1::2]] == ["balance"] * len(BAD)
    for words, result in zip(BAD, results[::2], strict=True):
        assert result.keys() == {"error", "code"} and words in result["error"]
    assert bank.classify_all([""], partial=True)[0].keys() == {"error", "code"}


def test_large_metadata_is_streamed_and_reads_the_same(client):
    metadata = {name: {"page": name[0] * (STREAMED_BYTES // 3)} for name in BANK}
    classes = [{"name": name, "examples": texts, "metadata": metadata[name]} for name, texts in BANK.items()]
    client.ok("POST", "/classes", classes)
    texts = [examples[0] for examples in BANK.values()] * 2

    response = client.post("/classify/batch", json={"texts": ["", *texts], "partial": True, "multi": True})

    assert "content-length" not in response.headers and response.headers["x-revision"] == "1"
    bad, *results = response.json()["results"]
    assert "error" in bad
    for text, result in zip(texts, results, strict=True):
        assert result["metadata"] == result["intents"][0]["metadata"] == metadata[result["label"]]
        assert result | {"id": ""} == client.classify(text, multi=True) | {"id": ""}


def test_a_batch_that_repeats_large_metadata_takes_little_memory(server, client):
    client.ok("POST", "/classes", {"name": "a", "examples": ["pizza"], "metadata": "m" * 1_000_000})
    client.classify_all(["pizza"] * 8)
    before, most, size = server.memory_mb(), 0, 0
    with client.stream("POST", "/classify/batch", json={"texts": ["pizza"] * 256}) as response:
        for chunk in response.iter_bytes(2**20):
            most, size = max(most, server.memory_mb()), size + len(chunk)
    assert size > 256_000_000 and most < before + 64
