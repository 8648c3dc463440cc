"""The first promise: a program written for a release keeps working, or the changelog has its upgrade step."""

import copy
import re

import pytest

from intently.api.app import create_app
from tests.releases import interface
from tests.releases.compatibility import breaks
from tests.releases.stored import RELEASES, each_release, read_json

REMOVED = object()
QUERY = "POST /classify|takes|.body|.application/json"
ANSWER = "POST /classify|gives|.200|.application/json"
# Each has its upgrade step in the changelog.
DELIBERATE_BREAKS = [
    r"\.span has (another type|the default None)",
    r"^recipe takes\.(emphasis|discount|ignored_signals|subject_margin|subject_weight) is gone",
    r"^recipe takes\.(prior\.centre_pull|distillation\.swapped|matcher_encoder\.negation_weight) is gone",
    r"^recipe takes\.(distillation\.rate|matcher_encoder\.(max_tokens|margin)) has the default",
    r"^recipe takes\.prior\.(sharpness|ridge|spelling_weight) has the (default|exclusive)",
    r"^recipe takes\.near_odds is gone",
    r"^recipe takes\.out_of_scope_share has the default",
]
# These work as they did, and only their annotations are looser.
UNTYPED = [
    r"put_class takes\.(description|threshold|metadata) is gone",
    r"read_dataset gives\.classes\[\]\.(description|threshold) has another type",
]


def recorded(release):
    return interface.routes(read_json(release / "openapi.json")) | read_json(release / "interface.json")


@each_release
def test_nothing_is_removed_or_narrowed(release):
    openapi = create_app().openapi()
    # Only a batch that asks for `partial` gets a result that is no answer.
    results = openapi["components"]["schemas"]["Answers"]["properties"]["results"]
    if "BadText" not in read_json(release / "openapi.json")["components"]["schemas"]:
        results["items"]["anyOf"].remove({"$ref": "#/components/schemas/BadText"})
    today = interface.routes(openapi) | interface.everything_else()
    allowed = re.compile("|".join(DELIBERATE_BREAKS + UNTYPED))
    assert [found for found in breaks(recorded(release), today) if not allowed.search(found)] == []


@pytest.fixture(scope="module")
def breaks_after():
    """Changes one place in the first release's interface. In its path, `.name` is a field."""
    first = recorded(RELEASES[0])

    def change(path, value):
        name, *steps = path.replace("|.", "|properties|").split("|")
        node = later = {name: copy.deepcopy(first[name])}
        *parents, last = name, *steps
        for step in parents:
            node = node[step]
        if value is REMOVED:
            del node[last]
        else:
            node[last] = value
        return breaks({name: first[name]}, later)

    return change


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("GET /conflicts", REMOVED, "is gone"),
        ("GET /classes|takes|.q", REMOVED, "q is gone"),
        ("GET /classes|takes|.limit|maximum", 100, "maximum 100"),
        ("GET /info|takes|.scope|enum", ["admin"], "lost 'classify'"),
        ("POST /classes|gives|.201", REMOVED, "201 is gone"),
        ("POST /classify|gives|.200|.X-Revision", REMOVED, "X-Revision is gone"),
        (f"{QUERY}|.explain", REMOVED, "explain is gone"),
        (f"{QUERY}|required", ["text", "top_k"], "top_k is now required"),
        (f"{QUERY}|.top_k|default", 5, "default 5"),
        (f"{QUERY}|.top_k|minimum", 2, "minimum 2"),
        (f"{QUERY}|.text|pattern", "^a", "pattern"),
        (f"{QUERY}|.text|enum", ["a"], "limited to"),
        (f"{QUERY}|.threshold", {"type": "number"}, "another type"),
        (
            f"{QUERY}|.retriever|anyOf",
            [{"type": "string", "enum": ["faiss", "bm25"]}, {"type": "null"}],
            "hybrid",
        ),
        (f"{ANSWER}|.ranking|items|.label", REMOVED, "ranking[].label is gone"),
        (f"{ANSWER}|.revision|type", "string", "another type"),
        (f"{ANSWER}|.confidence", {"anyOf": [{"type": "number"}, {"type": "null"}]}, "another type"),
        (f"{ANSWER}|required", [], "is now optional"),
        ("intently serve|takes|.--demo", REMOVED, "--demo is gone"),
        ("intently keys create|takes|.--scope|enum", ["classify", "admin"], "lost 'write'"),
        ("settings|takes|.INTENTLY_PRELOAD", REMOVED, "is gone"),
        ("settings|takes|.INTENTLY_MAX_BATCH|default", 100, "default 100"),
        ("intently_client.Client.export", REMOVED, "is gone"),
        ("intently_client.Client.classify|takes|.candidates", REMOVED, "is gone"),
        ("intently_client.Client.add_examples|takes|.texts|position", 0, "has moved"),
        ("weights of proto|takes|.log_scale|enum", [[1]], "has lost"),
    ],
)
def test_the_comparison_sees_a_break(breaks_after, path, value, words):
    assert words in "\n".join(breaks_after(path, value))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (f"{QUERY}|.language", {"type": "string"}),
        (f"{QUERY}|required", []),
        (f"{QUERY}|.top_k|minimum", 0),
        (f"{QUERY}|.top_k|type", "number"),
        (f"{ANSWER}|.entities", {"type": "array"}),
        (f"{ANSWER}|.label", {"type": "string"}),
        ("intently keys create|takes|.--scope|enum", ["read", "classify", "write", "admin"]),
        ("settings|takes|.INTENTLY_MAX_BATCH|default", 1000),
    ],
)
def test_the_comparison_allows_growth(breaks_after, path, value):
    assert breaks_after(path, value) == []
