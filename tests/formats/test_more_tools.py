"""One bicycle shop's bot, as each tool saves it."""

import json

import pytest

from tests.formats.files import examples, fixture, read, refusal, skipped, unzipped, workbook, zipped

SHOP = {"rent": ["rent a bike in Malmö", "one tandem, please"], "repair": ["my tyre is flat"]}
SONG = ["sing me a song"]
# By fixture: its format, its out-of-scope examples, and words from the reasons for what it leaves out.
EXPORTS = {
    "dialogflow_cx": ("dialogflow_cx", SONG, ["'unused' has no examples", "'fr'"]),
    "nlu.md": ("rasa_markdown", [], ["'unused' has no examples", "synonym", "regex", "lookup"]),
    "fasttext.txt": ("fasttext", [], ["comment", "no __label__"]),
    "nlpjs.json": ("nlpjs", SONG, ["'unused' has no examples", "test data"]),
    "alexa.json": ("alexa", [], ["'unused' has no examples", "AMAZON.StopIntent"]),
    "bikes.lu": ("lu", SONG, ["'unused' has no examples", "pattern", "definition", "question"]),
    "snips.json": ("snips", [], ["'unused' has no examples"]),
    "snips.yaml": ("snips", [], ["'unused' has no examples", "entity"]),
    "botpress": ("botpress", SONG, ["'unused' has no examples", "'fr'", "copy"]),
    "bikes.xls": ("xls", [], []),
    "bikes.ods": ("ods", [], []),
}
SAVED = {
    "with a BOM": lambda text: text.encode("utf-8-sig"),
    "on Windows": lambda text: text.replace("\n", "\r\n").encode(),
    "as UTF-16": lambda text: text.encode("utf-16"),
    "with blank lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "with no last line break": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_export_gives_the_same_bot_and_says_what_it_left_out(name):
    format, out_of_scope, reasons = EXPORTS[name]
    dataset = read(fixture(name))
    assert (dataset.format, examples(dataset), dataset.out_of_scope) == (format, SHOP, out_of_scope)
    for words in reasons:
        assert any(words in one.why for one in dataset.skipped), words


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("name", [name for name in EXPORTS if not name.endswith((".xls", ".ods"))])
def test_however_it_was_saved(name, how):
    data = fixture(name)
    if data.startswith(b"PK"):
        data = zipped({path: SAVED[how](content.decode()) for path, content in unzipped(data).items()})
    else:
        data = SAVED[how](data.decode())
    assert examples(read(data)) == SHOP


@pytest.mark.parametrize("name", EXPORTS)
def test_in_a_zip_from_a_mac(name):
    data = fixture(name)
    files = {name: data} if "." in name else unzipped(data)
    packed = {f"top/{path}": content for path, content in files.items()}
    assert examples(read(zipped(packed | {f"__MACOSX/top/._{name}": b"\0\5\26\7"}))) == SHOP


def test_markdown_is_read_beside_yaml():
    more = "nlu:\n- intent: hours\n  examples: |\n    - when do you open\n"
    dataset = read(zipped({"data/nlu.md": fixture("nlu.md"), "data/more.yml": more}))
    assert examples(dataset) == SHOP | {"hours": ["when do you open"]}


@pytest.mark.parametrize("name", ["dialogflow_cx", "botpress"])
def test_another_language(name):
    assert examples(read(fixture(name), language="fr")) == {"rent": ["louer un vélo"]}


def test_a_binary_dialogflow_export_is_told_what_to_do():
    assert "JSON" in refusal(
        b"\n\x8f\x02\n$5e1c7a52-0d1e-4f0a-9c55-3b1f6f1d2a77\x12\x05Bikes\x1a\x02en\0\x01"
    )


@pytest.mark.parametrize(
    ("name", "key"), [("openai_tools.json", "parameters"), ("mcp_tools.json", "inputSchema")]
)
def test_a_tool_is_a_class_with_a_description(name, key):
    rent, repair = read(fixture(name)).classes
    assert (rent.name, rent.description, rent.examples) == ("rent", "Book a bicycle.", [])
    assert rent.metadata[key]["properties"] == {"city": {"type": "string"}}
    assert (repair.name, repair.description) == ("repair", "Report a fault.")


def test_a_class_in_each_column():
    table = 'rent,repair\nrent a bike in Malmö,my tyre is flat\n"one tandem, please",\n'
    book = workbook(Bikes=[list(SHOP), [SHOP["rent"][0], SHOP["repair"][0]], [SHOP["rent"][1]]])
    for data in (table, book):
        assert examples(read(data, layout="columns")) == SHOP
        assert "layout=columns" in refusal(data)


@pytest.mark.parametrize(
    "data",
    [
        "__label__rent __label__repair swap my broken bike\n__label__rent a tandem\n",
        "text,labels\nswap my broken bike,rent|repair\na tandem,rent\n",
        "text,labels\nswap my broken bike,\"['rent', 'repair']\"\na tandem,['rent']\n",
        '{"text": "swap my broken bike", "labels": ["rent", "repair"]}\n'
        '{"text": "a tandem", "labels": ["rent"]}',
    ],
)
def test_several_labels_a_text(data):
    dataset = read(data)
    assert dataset.multi_label
    assert dataset.labels_by_text() == {"swap my broken bike": ["rent", "repair"], "a tandem": ["rent"]}


def test_a_watson_action_is_named_by_its_title():
    assert examples(read(fixture("watson_actions.json"))) == {
        "rent": ["one tandem, please"],
        "action_102_intent_8": ["my tyre is flat"],
        "fallback_connect_to_agent": ["get me a person"],
    }


def test_a_dialogflow_intent_that_is_switched_off_is_skipped():
    files = unzipped(fixture("dialogflow"))
    path = "dialogflow/intents/older.json"
    files[path] = json.dumps(json.loads(files[path]) | {"priority": -1})
    dataset = read(zipped(files))
    assert "older" not in examples(dataset)
    assert "switched off" in skipped(dataset)[path]
