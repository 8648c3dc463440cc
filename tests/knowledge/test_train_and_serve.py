import json

import pytest
from typer.testing import CliRunner

from intently.cli import app
from intently_models.network import Network
from tests.support.services import answers, new_service, store
from tests.support.tiny import tiny_encoder, tiny_task

TASK = tiny_task()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kgml")
    rows = [json.dumps({"text": text, "label": name}) for name, texts in TASK.items() for text in texts]
    (folder / "data.jsonl").write_text("\n".join(rows))
    (folder / "catalogue.csv").write_text(
        "Pizza,is_a,dish\nDebit card,issued_by,bank\nviolin,is_a,instrument\n"
    )
    (folder / "recipe.json").write_text('{"trials": 100}')
    tiny_encoder(folder / "encoder")
    return folder


def train(folder, *flags):
    paths = {"data": "data.jsonl", "out": "model", "encoder": "encoder", "recipe": "recipe.json"}
    arguments = [f"--{flag}={folder / name}" for flag, name in paths.items()]
    env = {"INTENTLY_CACHE_DIR": str(folder / "cache")}
    return CliRunner().invoke(app, ["train", *arguments, "--steps=10", *flags], env=env)


@pytest.fixture(scope="module")
def model(folder):
    result = train(folder, "--matcher=kgml", f"--knowledge={folder / 'catalogue.csv'}")
    assert result.exit_code == 0, result.output
    (folder / "catalogue.csv").unlink()
    return folder / "model"


def test_explain_shows_the_concepts_in_the_support(model, tmp_path):
    with new_service(f"sqlite:///{tmp_path}/db", model=str(model), cache_dir=tmp_path) as service:
        store(service, {"weather": ["rain now"], "music": ["my song"]})
        assert answers(service, ["violin"], explain=True)[0].model_dump()["concepts"] == []
        store(service, {"food": ["a PIZZA please"], "card": ["my debit card"]})
        assert answers(service, ["violin"], explain=True)[0].concepts == ["bank", "dish"]
        assert "concepts" not in answers(service, ["violin"])[0].model_dump()


def test_a_model_saved_again_keeps_its_knowledge(model, tmp_path):
    Network.load(model).save(tmp_path)
    assert Network.load(tmp_path).knowledge.find(["a violin"]) == ["instrument"]


@pytest.mark.parametrize(("matcher", "cause"), [("proto", "--matcher kgml"), ("kgml", "broken.tsv, line 2")])
def test_the_command_says_what_is_wrong(folder, matcher, cause):
    (folder / "broken.tsv").write_text("a\tb\tc\nd\te\n")
    result = train(folder, f"--matcher={matcher}", f"--knowledge={folder / 'broken.tsv'}")
    assert result.exit_code == 1
    assert cause in result.output
