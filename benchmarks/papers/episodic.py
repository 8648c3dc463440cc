"""The papers' protocol: train on random episodes, then score episodes of other classes."""

import copy
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from functools import cache
from random import Random

import torch
from torch import Tensor

from benchmarks.papers.results import Fields, Rates
from benchmarks.papers.shapes import round_inputs
from intently_models.artifact.hub import pin_encoder
from intently_models.artifact.manifest import Manifest, MatcherSpec
from intently_models.matchers import MATCHERS
from intently_models.network import Network
from intently_models.network.transformer import States
from intently_models.training.domains import Domain, Intent
from intently_models.training.episodes import Episode, matcher_inputs
from intently_models.training.loop import Run, optimise
from intently_models.training.state_cache import StateCache

QUERIES_PER_PASS = 25

Encode = Callable[[Sequence[str]], States]


@cache
def pretrained(encoder: str, encoder_tokens: int, matcher_tokens: int, device: str) -> Network:
    spec, files = pin_encoder(encoder)
    manifest = Manifest(
        name="paper",
        encoder=spec.model_copy(update={"max_tokens": encoder_tokens}),
        matcher=MatcherSpec(name="proto", max_tokens=matcher_tokens),
    )
    network = Network(manifest, files).to(device)
    network.reader.read = cache(network.reader.read)  # type: ignore[method-assign]
    return network


def with_matcher(base: Network, name: str, options: Fields, run: Run) -> Network:
    """A copy of the encoder under a new matcher, which is quicker than loading it again."""
    network = copy.deepcopy(base, {id(base.reader): base.reader})
    torch.manual_seed(run.seed)
    network.matcher = MATCHERS[name](network.dimension, **options).to(run.device)
    return network.eval()


def score(network: Network, episode: Episode, states: States, run: Run) -> Tensor:
    knowledge = network.knowledge_of(episode.support_texts)
    inputs = matcher_inputs(network.matcher, episode, states, knowledge)
    # Half precision pays for a matcher that reads tokens. The others would only lose digits.
    with run.autocast() if network.matcher.key_width else nullcontext():
        halved = torch.is_autocast_enabled(states.mean.device.type)
        scores: Tensor = network.matcher(*(round_inputs(*inputs) if halved else inputs))
    return scores.float()


def fit(network: Network, draw: Callable[[Random], Episode], steps: int, rates: Rates, run: Run) -> None:
    """The encoder learns with the matcher."""

    def loss_of(random: Random) -> Tensor:
        episode = draw(random)
        with run.autocast():
            states = network.encode(episode.texts)
        targets = torch.tensor(episode.targets, device=run.device)
        return network.matcher.loss(score(network, episode, states, run), targets)

    projections = network.matcher.projections()
    others = [one for one in network.matcher.parameters() if not any(one is slow for slow in projections)]
    encoder = [one for one in network.encoder.parameters() if one.requires_grad]
    groups = [(rates.encoder, encoder), (rates.matcher, others), (rates.projections, projections)]
    optimise("episodes", groups, steps, loss_of, run)
    network.eval()


def encode_once(network: Network, texts: Iterable[str], run: Run) -> Encode:
    return StateCache(network, [Domain("", [Intent("", list(texts))])], run)


@torch.no_grad()
def predict(network: Network, episode: Episode, encode: Encode, run: Run) -> Tensor:
    """Each query's class."""
    chosen = torch.empty(len(episode.queries), dtype=torch.long)
    for places in torch.tensor([len(text) for text in episode.queries]).argsort().split(QUERIES_PER_PASS):
        part = Episode(episode.support, [episode.queries[place] for place in places.tolist()], [])
        chosen[places] = score(network, part, encode(part.texts), run).argmax(1).cpu()
    return chosen


def accuracy(network: Network, episodes: Sequence[Episode], encode: Encode, run: Run) -> float:
    right = [predict(network, one, encode, run) == torch.tensor(one.targets) for one in episodes]
    return 100 * torch.cat(right).float().mean().item()
