import json

import pytest

from intently.formats import DatasetClass
from tests.formats.files import examples, fixture, read, refusal, skipped, unzipped, zipped

WEATHER = ["what is the weather"]
ENGLISH_AGENT = {"What is it?": ["what is Oslo?"], "older": ["mail me@example.org", "come on day to city"]}


def repacked(name, rename):
    return zipped({rename(path): content for path, content in unzipped(fixture(name)).items()})


def test_dialogflow():
    dataset = read(fixture("dialogflow"))
    assert (dataset.format, examples(dataset), dataset.out_of_scope) == ("dialogflow", ENGLISH_AGENT, WEATHER)
    assert skipped(dataset)["dialogflow/intents/Welcome.json"] == "the intent 'Welcome' has no examples"
    assert "'pt-br'" in skipped(dataset)["dialogflow/intents/What is it__usersays_pt-br.json"]


def test_dialogflow_languages():
    agent = fixture("dialogflow")
    for language in ("pt-br", "pt_BR", "pt"):
        assert examples(read(agent, language=language)) == {"What is it?": ["o que é isso"]}
    assert examples(read(agent, language="all"))["What is it?"] == ["what is Oslo?", "o que é isso"]
    assert "'en', 'pt-br'" in refusal(agent, language="fr")
    assert "ambiguous which language" in refusal(fixture("dialogflow/intents"))


@pytest.mark.parametrize(
    "rename",
    [
        lambda path: path.removeprefix("dialogflow/"),
        lambda path: f"./a/b/{path}",
        lambda path: path.replace("/", "\\"),
    ],
)
def test_top_folders_and_clutter(rename):
    clutter = {
        "__MACOSX/intents/._older.json": b"\0\5\xff",
        "intents/._older.json": b"\xff",
        ".DS_Store": b"\xff",
    }
    assert examples(read(zipped(unzipped(repacked("dialogflow", rename)) | clutter))) == ENGLISH_AGENT


def test_a_broken_entry_is_named():
    files = unzipped(fixture("dialogflow")) | {"dialogflow/intents/older.json": '{"name": '}
    assert "dialogflow/intents/older.json, line 1" in refusal(zipped(files))


def test_one_dialogflow_intent():
    assert examples(read(fixture("dialogflow/intents/older.json"))) == {"older": ENGLISH_AGENT["older"]}


@pytest.mark.parametrize("wrap", [lambda skill: skill, lambda skill: {"type": "dialog", "workspace": skill}])
def test_watson(wrap):
    dataset = read(json.dumps(wrap(json.loads(fixture("watson.json")))))
    assert (dataset.format, dataset.out_of_scope) == ("watson", WEATHER)
    assert dataset.classes == [
        DatasetClass("card_lost", ["I lost my card"], "A card has gone missing"),
        DatasetClass("greet", ["hello"]),
    ]
    assert skipped(dataset) == {"intents[2]": "the intent 'unused' has no examples"}


def test_luis():
    dataset = read(fixture("luis.json"))
    assert (dataset.format, examples(dataset), dataset.out_of_scope) == (
        "luis",
        {"Book": ["fly to oslo"]},
        WEATHER,
    )
    assert list(skipped(dataset)) == ["patterns[0]", "intents[2]"]


def test_clu():
    dataset = read(fixture("clu.json"))
    assert (dataset.format, dataset.out_of_scope) == ("clu", WEATHER)
    assert examples(dataset) == {"Book": ["fly to Oslo", "nach Oslo fliegen"]}
    assert skipped(dataset)["utterances[2]"] == "it belongs to the test set"
    assert examples(read(fixture("clu.json"), language="en")) == {"Book": ["fly to Oslo"]}


def test_clu_utterances_alone():
    dataset = read(fixture("clu_utterances.json"))
    assert (dataset.format, examples(dataset), dataset.out_of_scope) == (
        "clu",
        {"Book": ["fly to Oslo"]},
        WEATHER,
    )
    assert "None" in examples(read(fixture("clu_utterances.json"), format="json"))


@pytest.mark.parametrize("manifest", ["Manifest.json", "manifest.json"])
def test_lex_fills_slots(manifest):
    dataset = read(repacked("lex", lambda path: path.replace("Manifest.json", manifest)), language="en_US")
    assert dataset.format == "lex"
    assert dataset.classes == [DatasetClass("Order", ["I want tulips", "send tulips on Day"], "Buy flowers")]
    assert [where.removeprefix("lex/Shop/BotLocales/") for where in skipped(dataset)] == [
        "de_DE",
        "en_US/Intents/FallbackIntent/Intent.json",
    ]


def test_lex_locales():
    assert "'de_DE', 'en_US'. Pass the option language" in refusal(fixture("lex"))
    german = {"Order": ["ich möchte Tulpen"]}
    assert examples(read(fixture("lex"), language="de")) == german
    assert examples(read(fixture("lex/Shop/BotLocales/de_DE"))) == german


@pytest.mark.parametrize(
    "name",
    [
        "bank.csv",
        "watson.csv",
        "rows.jsonl",
        "rasa.json",
        "watson.json",
        "luis.json",
        "clu.json",
        "dialogflow",
        "rasa_project",
    ],
)
def test_the_format_found_can_be_given(name):
    dataset = read(fixture(name))
    assert read(fixture(name), format=dataset.format) == dataset


def test_a_wrong_format_is_refused():
    assert "format is luis, but the content is watson" in refusal(fixture("watson.json"), format="luis")
    assert "no ZIP" in refusal(fixture("bank.csv"), format="xlsx")
    assert "format is" in refusal(fixture("dialogflow"), format="lex")
