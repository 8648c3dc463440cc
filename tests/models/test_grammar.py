import re
import tomllib
from random import Random

from intently_models.training.grammar import Grammar


def test_every_template_is_whole_and_every_kind_of_thing_is_asked_about():
    phrases, requests, businesses, topics = map(tomllib.loads, Grammar().sources)
    texts = [*phrases.values(), *(say for bot in topics.values() for say in bot.values())]
    texts += [request[part] for request in requests.values() for part in ("name", "say")]
    for line in "\n".join(texts).splitlines():
        assert set(re.findall(r"<(\w+)>", line)) <= phrases.keys(), line
        assert line.count("(") == line.count(")"), line
    assert all("@" in line for request in requests.values() for line in request["say"].splitlines())
    asked_about = {kind for request in requests.values() for kind in request["of"].split()}
    assert asked_about == {kind for business in businesses.values() for kind in business}


def test_classes_are_plain_text_and_the_same_for_a_seed():
    def draw(seed):
        grammar, random = Grammar(), Random(seed)
        spaces = [make(7, 4, random) for _ in range(100) for make in (grammar.requests, grammar.topics)]
        return [[(intent.name, intent.examples) for intent in space] for space in spaces]

    spaces = draw(0)
    assert spaces == draw(0) != draw(1)
    for space in spaces:
        assert 2 <= len(space) <= 7
        for name, examples in space:
            assert 1 <= len(examples) == len(set(examples)) <= 4
            assert all(re.fullmatch(r"\w[^()<>|@]*", text) for text in (name, *examples)), examples
