import pytest

from tests.formats.files import examples, fixture, read, refusal, skipped, zipped

NLU = fixture("rasa_project/data/nlu.yml").decode()
INTENTS = {
    "no": ["nope", "no: not #1", "never"],
    "yes": ["yes"],
    "book": ["fly to Oslo", "fly to NYC", "from Rome to the café", "near Paris", "seat [12] (window)"],
    "faq/hours": ["when do you open on Monday"],
    "greet+book": ["hi, book a flight"],
    "007": ["bond"],
}


@pytest.mark.parametrize(
    "text",
    [NLU, "\ufeff" + NLU.replace("\n", "\r\n"), "# text,label\n---\n" + NLU, NLU.partition("\n")[2]],
    ids=["clean", "windows", "comment", "no version"],
)
def test_names_stay_names_and_entities_become_their_text(text):
    dataset = read(text)
    assert (dataset.format, examples(dataset)) == ("rasa", INTENTS)


def test_what_is_no_example_is_reported():
    assert skipped(read(NLU)) == {
        "line 17": "the synonym 'New York' describes entities, not an intent",
        "line 20": "the regex 'account' describes entities, not an intent",
        "line 23": "the lookup 'city' describes entities, not an intent",
        "line 40": "'this line has no dash' does not start with '- '",
        "line 41": "the intent 'unused' has no examples",
    }


def test_a_project_gives_its_training_data_only():
    dataset = read(fixture("rasa_project"))
    assert examples(dataset) == INTENTS | {"yes": ["of course", "yes"]}
    assert skipped(dataset)["rasa_project/tests/test_nlu.yml"] == "it is test data"
    assert {"rasa_project/domain.yml", "rasa_project/data/stories.yml"} < set(skipped(dataset))


def test_a_project_may_lie_in_a_folder_called_test():
    more = fixture("rasa_project/data/more/extra.yaml")
    dataset = read(zipped({"test/data/nlu.yml": NLU, "test/data/more/extra.yml": more}))
    assert examples(dataset) == INTENTS | {"yes": ["of course", "yes"]}


def test_a_broken_file_in_a_project_is_named():
    data = zipped({"data/nlu.yml": NLU, "data/more.yml": "nlu:\n- intent: a\n\texamples: |\n"})
    assert "data/more.yml, line 3: this is not valid YAML" in refusal(data)


def test_aliases_and_tags():
    text = "base: &base\n  examples: |\n    - hi\nnlu:\n- intent: !!python/name:os.getcwd a\n  <<: *base\n"
    assert examples(read(text)) == {"a": ["hi"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (fixture("rasa_project/domain.yml"), "no 'nlu:' list"),
        ("nlu:\n- intent: a\n  examples: |\n    - x\n  examples: |\n    - y\n", "line 5: the key 'examples'"),
        ("nlu:\n- intnet: a\n", "line 2: an item under 'nlu:' needs"),
        ("nlu:\n- intent: a\n  examples:\n  - no: never\n", "line 4: an example needs a 'text'"),
        ("nlu:\n- intent: a\n  examples: |\n    - \x1b[0m\n", "line 4: YAML allows no control characters"),
    ],
)
def test_broken_files(text, message):
    assert message in refusal(text)


def test_the_older_json():
    dataset = read(fixture("rasa.json"))
    assert (dataset.format, examples(dataset)) == ("rasa_json", {"book": ["fly to Oslo"], "greet": ["hello"]})
    assert list(skipped(dataset)) == ["common_examples[2]", "entity_synonyms[0]"]
