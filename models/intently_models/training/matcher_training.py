"""Meta-training the matcher on episodes that look like shortlists."""

from collections.abc import Sequence
from random import Random

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad

from intently_models.artifact.manifest import RidgeSpec, Section
from intently_models.network import Network
from intently_models.scoring import ridge
from intently_models.training.domains import Domain
from intently_models.training.episodes import ABSENT, Episode, ShortlistEpisodes, matcher_inputs
from intently_models.training.loop import Run, optimise
from intently_models.training.state_cache import StateCache

NONE_SCORE = 0.3  # below this score, "none of these" leads


class MatcherTraining(Section):
    steps: int = Field(2000, ge=0)
    rate: float = Field(2e-3, gt=0)
    projection_rate: float = Field(5e-5, gt=0)
    """For the layers that read the encoder's states, which would otherwise learn the corpus's topics."""
    queries: int = Field(16, ge=1)
    weight: float = 0.03
    """How much the matcher's score counts beside the ridge."""
    alone: float = Field(1.0, ge=0)
    """The weight of deciding without the ridge. At 0, the matcher's score is only a correction to it."""
    restraint: float = Field(0.0, ge=0)
    """The weight of keeping that correction small, so that it is 0 where the matcher knows no better."""
    made_up_bots: int = Field(0, ge=0)
    """Of requests, subjects, codes and directions. They need a model with a tagger."""


def train_matcher(
    network: Network, domains: Sequence[Domain], states_of: StateCache, training: MatcherTraining, run: Run
) -> None:
    """With the encoder frozen. The matcher learns to decide alone, and to correct the ridge's errors."""
    if not training.steps:
        return
    intents = [intent for domain in domains for intent in domain.intents]
    means = {intent: states_of.vectors(intent.texts).mean(0) for intent in intents}
    episodes = ShortlistEpisodes(domains, means, network.manifest.matcher.shots)
    matcher, spec = network.matcher.requires_grad_(), network.manifest.ridge

    def loss_of(random: Random) -> Tensor:
        episode = episodes.draw(training.queries, random)
        states = states_of(episode.texts)
        knowledge = network.knowledge_of(episode.support_texts)
        outputs = matcher.outputs(*matcher_inputs(matcher, episode, states, knowledge))
        scores = outputs[..., 0]
        targets = torch.tensor(episode.targets, device=run.device)
        together = _ridge_scores(episode, states.vectors, spec) + training.weight * scores
        with_none = spec.scale * pad(together, (1, 0), value=NONE_SCORE)
        present = targets != ABSENT
        loss = cross_entropy(with_none, targets - ABSENT) + training.restraint * scores.square().mean()
        if outputs.shape[-1] > 1:
            loss = loss + _opposition_loss(outputs[..., 1], episode)
        return loss + training.alone * matcher.loss(scores[present], targets[present])

    projections = matcher.projections()
    others = [one for one in matcher.parameters() if all(one is not other for other in projections)]
    matcher.train()
    optimise(
        "matcher",
        [(training.rate, others), (training.projection_rate, projections)],
        training.steps,
        loss_of,
        run,
    )
    matcher.eval()


def _opposition_loss(logits: Tensor, episode: Episode) -> Tensor:
    """A query is judged against its own class and the one that it opposes. Of the others nothing is known."""
    pairs = [
        (query, place, truth)
        for truth, places in enumerate([episode.targets, episode.opposed])
        for query, place in enumerate(places)
        if place != ABSENT
    ]
    queries, places, truths = torch.tensor(pairs, device=logits.device).T
    return binary_cross_entropy_with_logits(logits[queries, places], truths.float())


def _ridge_scores(episode: Episode, vectors: Tensor, spec: RidgeSpec) -> Tensor:
    sizes = torch.tensor([len(intent.texts) for intent in episode.support])
    one_hot = torch.eye(len(sizes)).repeat_interleave(sizes, 0).to(vectors)
    queries, texts = vectors.split([len(episode.queries), len(one_hot)])
    scores: Tensor = ridge.predict(queries @ texts.T, texts @ texts.T, one_hot, spec, torch)
    return scores
