import pytest

from intently.errors import NotFound
from intently.schemas.common import Target
from tests.support.bank import BANK, PARAPHRASES
from tests.support.databases import run_sql
from tests.support.services import answers, new_service, store

TEXTS = list(PARAPHRASES)


@pytest.fixture
def service(database_url, tiny_settings):
    with new_service(database_url, **tiny_settings) as service:
        yield service


@pytest.fixture
def other_model(variants):
    """It has the weights of the default model, so it ranks alike if it is given the right encodings."""
    return variants[0]


def rankings(service, **options):
    return [answer.ranking for answer in answers(service, TEXTS, explain=True, **options)]


def test_a_switch_and_a_rollback_reach_another_replica(service, database_url, other_model, tiny_settings):
    store(service, BANK)
    other = service.models.load(service.models.store(other_model, service.projects.row("default").id))
    with new_service(database_url, **tiny_settings) as replica:
        before = rankings(replica)
        service.switch.encode_ahead("default", other)
        assert service.switch.missing("default", other)[1] == []
        assert answers(replica, ["hi"])[0].model == replica.models.default_id

        revision = service.switch.activate(Target(), other)
        [answer] = answers(replica, TEXTS[:1], explain=True)
        assert (answer.model, answer.revision, answer.ranking) == (other.id, revision, before[0])

        assert service.switch.missing("default", service.models.default)[1] == []
        service.switch.activate(Target(), service.models.default)
        assert rankings(replica) == before
        assert replica.models.loaded_fingerprints() == {replica.models.default.runtime.fingerprint}


def test_writes_that_race_a_switch_are_served_by_the_new_model(service, other_model):
    store(service, BANK)
    other = service.models.load(service.models.store(other_model))

    def write_during_switch(*_):
        store(service, {"early": ["written during the switch"]})

    def switch_during_write(*_):
        service.switch.activate(Target(), other, write_during_switch)

    store(service, {"late": ["encoded by the old model"]}, progress=switch_during_write)
    found = answers(service, ["written during the switch", "encoded by the old model"])
    assert [(answer.label, answer.model) for answer in found] == [("early", other.id), ("late", other.id)]
    service.encodings.save_unsaved()
    assert service.switch.missing("default", other)[1] == []


def test_a_switch_that_is_stopped_inside_its_transaction_changes_nothing(service, database_url, other_model):
    def refuse(write):
        raise TimeoutError

    other = service.models.load(service.models.store(other_model))
    for name in ("default", "new"):
        with pytest.raises(TimeoutError):
            service.switch.activate(Target(name), other, within=refuse)
    assert run_sql(database_url, "SELECT name, model_id, revision FROM projects") == [("default", None, 0)]
    assert service.versions.activate(Target("new", if_revision=0), other.id).revision == 1


def test_another_projects_model_cannot_be_activated(service, other_model):
    store(service, {"a": []}, project="theirs")
    theirs = service.models.load(service.models.store(other_model, service.projects.row("theirs").id))
    with pytest.raises(NotFound):
        service.switch.activate(Target(), theirs)


def test_a_new_default_model_encodes_what_it_lacks_and_is_stored(service, database_url, other_model, cache):
    store(service, BANK)
    with new_service(database_url, model=str(other_model), cache_dir=cache) as upgraded:
        found = answers(upgraded, TEXTS)
    assert found[0].model != service.models.default_id
    assert [answer.ranking for answer in found] == [answer.ranking for answer in answers(service, TEXTS)]
    with new_service(database_url, model=found[0].model, cache_dir=cache) as without_the_folder:
        assert without_the_folder.switch.missing("default", without_the_folder.models.default)[1] == []
        assert answers(without_the_folder, TEXTS) == found


def test_encodings_that_vanish_change_no_answer(database_url):
    with new_service(database_url, encoding_cache_mb=0) as service:
        store(service, BANK)
        before = rankings(service)
        assert service.encodings.cache.nbytes == 0
        run_sql(database_url, "DELETE FROM encodings")
        assert rankings(service) == before
