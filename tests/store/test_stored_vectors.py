import pytest

from tests.support.services import answers, new_service, store
from tests.support.tiny import tiny_task


@pytest.mark.parametrize("scanned_from", [1, 10**6])
def test_a_restart_reads_every_vector_by_scan_or_by_lookup(
    database_url, model_settings, monkeypatch, scanned_from
):
    monkeypatch.setattr("intently.store.scans.SCANNED_FROM", scanned_from)
    classes = {name: [*texts, "a text that all of them hold"] for name, texts in tiny_task().items()}
    texts = ["a pizza please", "help with my card", "a text that all of them hold"]
    with new_service(database_url, **model_settings) as service:
        store(service, {"other": ["a pizza please"]}, project="neighbour")
        store(service, classes, ["sing me a song"])
        before = answers(service, texts)
        examples = [one.stored for one in service.indexes.current("default").index.classes.values()]
    with new_service(database_url, **model_settings) as service:
        index = service.indexes.current("default").index
        assert service.encodings.cache.nbytes == 0  # nothing was encoded again
        assert [one.stored for one in index.classes.values()] == examples
        assert [list(one.examples.values()) for one in examples] == list(classes.values())
        for indexed in index.classes.values():
            encoded = index.model.runtime.encode(indexed.texts)
            assert indexed.vectors.tolist() == [one.vector.tolist() for one in encoded]
        assert answers(service, texts) == before
