from random import Random

import numpy as np
import pytest
import torch

from intently_models.artifact.manifest import Manifest, MatcherSpec
from intently_models.errors import ModelError
from intently_models.knowledge import KNOWLEDGE_WIDTH, Knowledge
from intently_models.matchers import MATCHERS
from intently_models.matchers.relation import SERVING_OPTIONS
from intently_models.network import Network
from intently_models.packing import PADDING
from intently_models.runtime import Candidate
from intently_models.training.domains import Intent
from intently_models.training.episodes import Episode, matcher_inputs, random_episode
from intently_models.training.loop import Run, optimise
from intently_models.training.simulation import ExportedModel
from tests.support.tiny import tiny_task

INTENTS = [Intent(name, texts) for name, texts in tiny_task(24).items()]
QUERIES = ["pin", "can you help with my parcel delivery please", "sunny rain now"]
UNEVEN = [Intent(one.name, one.examples[:size]) for one, size in zip(INTENTS, [3, 1, 5, 0], strict=False)]
OPTIONS = {
    "mgimn": {"width": 32, "key_width": 32, "dropout": 0.0},
    "mlman": {"width": 32, "dropout": 0.0},
    # A random encoder gives every text nearly the same [CLS] state.
    "relation": {"pooling": "mean"},
    "kgml": {"pooling": "mean"},
}
SPECS = {name: MatcherSpec(name=name, options=OPTIONS.get(name, {})) for name in MATCHERS}
SPECS["projected kgml"] = MatcherSpec(name="kgml", options=SERVING_OPTIONS)


@pytest.fixture(params=SPECS)
def fresh(request, pinned_encoder):
    spec, files = pinned_encoder
    matcher = SPECS[request.param]
    torch.manual_seed(0)
    network = Network(Manifest(name="test", encoder=spec, matcher=matcher), files)
    if matcher.name == "kgml":
        vectors = np.random.default_rng(0).normal(0, 0.3, (2, KNOWLEDGE_WIDTH)).astype(np.float32)
        network.knowledge = Knowledge(["post", "money"], {"parcel": [0], "pin": [1], "card": [1]}, vectors)
    if request.param == "projected kgml":
        texts = [intent.examples[0] for intent in INTENTS]
        network.knowledge = network.knowledge.with_background(texts)
        with torch.no_grad():
            network.matcher.start_from(torch.cat(network.encode(texts).tokens))
    return network


@pytest.fixture
def network(fresh):
    """Moved off its start, where a zero or an identity could hide a fault."""
    with torch.no_grad():
        for parameter in fresh.matcher.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
    return fresh.requires_grad_(False)


def inputs(network, support, queries):
    episode = Episode(support, queries, [])
    knowledge = network.knowledge_of(episode.support_texts)
    return matcher_inputs(network.matcher, episode, network.encode(episode.texts), knowledge)


def score(network, support=UNEVEN, queries=QUERIES):
    return network.matcher(*inputs(network, support, queries))


def assert_same(actual, expected, share=1e-3):
    """Within a share of the scores' own spread, which differs a hundredfold between matchers."""
    assert (actual - expected).abs().max() < share * (expected.max() - expected.min())


def test_the_names():
    names = {"mgimn", "kgml", "relation", "proto", "matching", "induction", "proto-hatt", "mlman"}
    assert set(MATCHERS) == names


@pytest.mark.parametrize(("n_way", "n_query"), [(1, 1), (4, 3)])
def test_a_finite_score_for_each_query_and_class(network, n_way, n_query):
    scores = score(network, UNEVEN[:n_way], QUERIES[:n_query])
    assert scores.shape == (n_query, n_way)
    assert scores.isfinite().all()


def test_a_query_scores_the_same_alone_as_among_longer_ones(network):
    assert_same(torch.cat([score(network, queries=[query]) for query in QUERIES]), score(network))


def test_more_padding_changes_no_score(network):
    queries, support = inputs(network, UNEVEN, QUERIES)
    pad = torch.nn.functional.pad
    padded_queries = queries._replace(
        tokens=pad(queries.tokens, (0, 0, 0, 3), value=7.0), mask=pad(queries.mask, (0, 3))
    )
    tables = {
        name: pad(getattr(support, name), (0, 2), value=PADDING)
        for name in ("text_tokens", "class_texts", "class_tokens")
    }
    places = (tables["class_tokens"] != PADDING).flatten().nonzero()[:, 0]
    padded_support = support._replace(**tables, token_places=places)
    assert_same(network.matcher(padded_queries, padded_support), network.matcher(queries, support))


def test_the_order_of_classes_and_examples_changes_no_score(network):
    order = [2, 3, 0, 1]
    shuffled = [Intent(UNEVEN[place].name, UNEVEN[place].examples[::-1]) for place in order]
    assert_same(score(network, shuffled), score(network)[:, order])


def test_it_learns_a_small_task_and_holds_up_with_uneven_classes(fresh):
    taught = [Intent("", one.examples[:14]) for one in INTENTS]

    def loss_of(random):
        episode = random_episode(taught, 4, 2, 3, random)
        return fresh.matcher.loss(
            score(fresh, episode.support, episode.queries), torch.tensor(episode.targets)
        )

    def accuracy(sizes):
        support = [Intent("", one.examples[:size]) for one, size in zip(INTENTS, sizes, strict=True)]
        rows = [(text, target) for target, one in enumerate(INTENTS) for text in one.examples[14:]]
        with torch.no_grad():
            chosen = score(fresh, support, [text for text, _ in rows]).argmax(1)
        return (chosen == torch.tensor([target for _, target in rows])).float().mean()

    before = accuracy([2] * 8), loss_of(Random(0)).item()
    optimise("test", [(4e-3, list(fresh.parameters()))], 80, loss_of, Run())
    assert loss_of(Random(0)).item() < before[1] / 2
    assert accuracy([2] * 8) > max(0.8, before[0])
    assert accuracy([1, 6, 2, 1, 9, 3, 1, 4]) > 0.75


def test_it_scores_the_same_once_saved_loaded_and_exported(network, tmp_path):
    network.save(tmp_path)
    runtime = ExportedModel.of(Network.load(tmp_path)).runtime
    expected = score(network)
    shortlist = [Candidate(runtime.encode(one.examples), runtime.encode(one.descriptors)) for one in UNEVEN]
    served = [runtime.match(query, shortlist)[:, 0] for query in runtime.encode(QUERIES)]
    assert_same(torch.tensor(np.array(served)), expected, share=0.03)  # states are stored in a byte a number

    [query], alone = runtime.encode(["pin"]), [Intent("", ["card"])]
    served_alone = runtime.match(query, [Candidate(runtime.encode(["card"]))])[:, 0]
    assert served_alone == pytest.approx(score(network, alone, ["pin"])[0].numpy(), abs=0.02)
    assert np.sum(runtime.align(query.text, shortlist[0].examples[0].text).weights) == pytest.approx(
        1, abs=0.01
    )


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [("proto", {"pooling": "max"}, "cls or mean"), ("induction", {"iterations": 0}, "1 to 10")],
)
def test_a_wrong_option_is_named(pinned_encoder, name, options, cause):
    spec, files = pinned_encoder
    with pytest.raises(ModelError, match=cause):
        Network(Manifest(name="test", encoder=spec, matcher=MatcherSpec(name=name, options=options)), files)
