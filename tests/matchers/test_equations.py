"""The two papers' networks against their equations, written out one text at a time with no padding."""

import pytest
import torch
from torch.nn.functional import cross_entropy, gelu, layer_norm

from intently_models.matchers.kgml import Kgml
from intently_models.matchers.mgimn import LEVELS, Mgimn
from intently_models.matchers.relation import SERVING_OPTIONS, WEIGHT_DECAY, Relation
from intently_models.network.transformer import States
from intently_models.training.domains import Intent
from intently_models.training.episodes import Episode, matcher_inputs

HIDDEN = 12
SUPPORT = [Intent("weather", ["a", "b"]), Intent("", ["c"]), Intent("", ["d", "e", "f", "g"])]
EPISODE = Episode(SUPPORT, ["p", "q"], [2, 0])
CLASSES = [[2, 3, 4], [5], [6, 7, 8, 9]]  # places in EPISODE.texts
DESCRIPTOR = 4


@pytest.fixture
def states():
    torch.manual_seed(0)
    tokens = [torch.randn(length, HIDDEN) for length in (4, 1, 3, 6, 1, 2, 5, 2, 7, 3)]
    return States(tokens, torch.randn(len(tokens), HIDDEN), torch.stack([text.mean(0) for text in tokens]))


def four_ways(a, b):
    return torch.cat([a, b, (a - b).abs(), a * b], -1)


def pool(rows):
    return torch.cat([rows.max(0).values, rows.mean(0)])


def literal_mgimn(model, states, query, levels, features):
    def key(tokens):
        keys = model.key(tokens)
        return layer_norm(keys, keys.shape[-1:]) if features else gelu(keys)

    def fused(level, a, b):
        e = model.log_scale.exp() * key(a) @ key(b).T  # 8
        aligned = e.exp() / e.exp().sum(1, keepdim=True) @ model.narrow(b)  # 9, and 10 with a and b swapped
        joined = four_ways(model.narrow(a), aligned)
        if features:
            joined = torch.cat([joined, e.logsumexp(1, keepdim=True) / 2 - 3], 1)
        return gelu(model.fusions[level].fuse(joined))  # 12

    def interact(text, contexts):
        if not levels:
            return model.narrow(text)
        parts = [model.fusions[level].merge[1] for level in levels]
        h, bias = torch.cat([part.weight for part in parts], 1), sum(part.bias for part in parts)
        return gelu(
            torch.cat([fused(level, text, contexts[level]) for level in levels], 1) @ h.T + bias
        )  # 13

    q, logits = states.tokens[query], []
    episode = torch.cat([states.tokens[text] for members in CLASSES for text in members])
    for members in CLASSES:
        contexts = {"class": torch.cat([states.tokens[text] for text in members]), "episode": episode}
        matches = []
        for text in members:
            s = states.tokens[text]
            q_nk, s_nk = (
                interact(q, contexts | {"instance": s}),
                interact(s, contexts | {"instance": q}),
            )  # 11
            joined = four_ways(pool(q_nk), pool(s_nk))
            if features:
                cosine = torch.cosine_similarity(states.mean[query], states.mean[text], 0)
                joined = torch.cat([joined, torch.tensor([8 * cosine - 4, text == DESCRIPTOR])])
            matches.append(gelu(model.comparison(joined)))  # 14
        logits.append(model.prediction(pool(torch.stack(matches))))  # 15 and 16
    return torch.cat(logits)


@pytest.mark.parametrize(("width", "features"), [(HIDDEN, False), (8, True)])
@pytest.mark.parametrize(
    "levels", [LEVELS, ("instance", "class"), ("instance", "episode"), ("class", "episode"), ()], ids=str
)
@torch.no_grad()
def test_mgimn_and_its_ablations(states, levels, width, features):
    model = Mgimn(HIDDEN, width, key_width=10, levels=levels, similarity_features=features).eval()
    expected = torch.stack([literal_mgimn(model, states, query, levels, features) for query in (0, 1)])
    torch.testing.assert_close(model(*matcher_inputs(model, EPISODE, states)), expected, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_kgml_and_its_loss(states):
    model = Kgml(HIDDEN, width=6, relevant_width=3)
    for parameter in model.parameters():
        parameter.normal_(0, 0.2)
    knowledge = 0.2 * torch.randn(100)
    h = states.cls / states.cls.square().mean(1, keepdim=True).sqrt()
    theta = model.generator @ knowledge  # 5
    w1, b1, w2, b2 = theta[:72].view(24, 3), theta[72:75], theta[75:78], theta[78]
    expected, loss = torch.zeros(2, 3), 0
    for j, label in enumerate(EPISODE.targets):
        for z, members in enumerate(CLASSES):
            p = torch.cat([h[members].mean(0), h[j]])  # 1 and 2
            agnostic = model.output(model.hidden(p).relu())[0]  # 3
            relevant = (p @ w1 + b1).relu() @ w2 + b2  # 6
            expected[j, z] = torch.sigmoid(agnostic + relevant)  # 7
            loss += (expected[j, z] - float(label == z)) ** 2  # 8
    scores = model(*matcher_inputs(model, EPISODE, states, knowledge))
    torch.testing.assert_close(scores, expected)
    torch.testing.assert_close(model.loss(scores, torch.tensor(EPISODE.targets)), loss / 6)


def test_without_options_kgml_takes_the_weights_that_earlier_releases_stored():
    assert {name: tuple(weights.shape) for name, weights in Kgml(HIDDEN).state_dict().items()} == {
        "hidden.weight": (256, 24),
        "hidden.bias": (256,),
        "output.weight": (1, 256),
        "output.bias": (1,),
        "generator": (417, 100),
    }


@torch.no_grad()
def test_the_projected_relation_network_and_its_loss(states):
    model = Relation(HIDDEN, **SERVING_OPTIONS)
    for parameter in model.parameters():
        parameter.normal_(0, 0.2)
    model.start_from(torch.cat(states.tokens))
    centred = states.mean - torch.cat(states.tokens).mean(0)
    h = centred / centred.square().mean(1, keepdim=True).sqrt()
    projection = model.projection
    u = h @ projection.directions
    features = torch.cat([u, projection.expansion(u).relu()], 1)
    examples = [[place for place in members if place != DESCRIPTOR] for members in CLASSES]
    names = [u[DESCRIPTOR], 0 * u[0], 0 * u[0]]
    classes = [torch.cat([features[own].mean(0), name]) for own, name in zip(examples, names, strict=True)]
    expected = torch.zeros(2, 3)
    for j in (0, 1):
        for z, members in enumerate(CLASSES):
            pair = torch.cat([classes[z], sum(classes) / 3 - classes[z], u[j]])
            distance = (h[j] - h[members].mean(0)).square().mean()
            nearness = projection.log_scale.exp() * (1 - distance) / 2
            expected[j, z] = nearness + model.output(model.hidden(pair).relu())[0]
    scores, targets = model(*matcher_inputs(model, EPISODE, states)), torch.tensor(EPISODE.targets)
    torch.testing.assert_close(scores, expected)
    decay = WEIGHT_DECAY * projection.directions.norm() ** 2
    torch.testing.assert_close(model.loss(scores, targets), cross_entropy(expected, targets) + decay)


def test_the_projected_relation_network_scores_a_class_that_has_only_a_name(states):
    model = Relation(HIDDEN, **SERVING_OPTIONS)
    episode = Episode([Intent("", ["a", "b", "c"]), Intent("weather", []), SUPPORT[2]], ["p", "q"], [2, 0])
    assert model(*matcher_inputs(model, episode, states)).isfinite().all()


@pytest.mark.parametrize("options", [{}, SERVING_OPTIONS])
def test_kgml_with_nothing_found_is_the_relation_network(states, options):
    model, relation = Kgml(HIDDEN, **options), Relation(HIDDEN, **options)
    relation.load_state_dict(model.state_dict(), strict=False)
    inputs = matcher_inputs(model, EPISODE, states)
    torch.testing.assert_close(model(*inputs), relation(*inputs))


def test_the_replacement_has_a_second_network_and_ignores_knowledge(states):
    model, relation = Kgml(HIDDEN, replacement=True), Relation(HIDDEN)
    relation.load_state_dict(model.state_dict(), strict=False)
    inputs = matcher_inputs(model, EPISODE, states)
    assert torch.equal(model(*inputs), model(*matcher_inputs(model, EPISODE, states, torch.ones(1))))
    assert not torch.equal(model(*inputs), relation(*inputs))
