"""Meta-training the matcher on episodes that look like shortlists."""

from collections.abc import Sequence
from random import Random

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from intently_models.artifact.manifest import PriorSpec, Section
from intently_models.engine import SUPPORT_SIZE
from intently_models.network import Network
from intently_models.scoring import prior
from intently_models.scoring.calibration import BASE_SCALE
from intently_models.training.domains import Domain
from intently_models.training.episodes import ABSENT, Episode, ShortlistEpisodes, matcher_inputs
from intently_models.training.loop import Run, optimise
from intently_models.training.state_cache import StateCache

NONE_PRIOR = 0.3  # below this prior, "none of these" leads


class MatcherTraining(Section):
    steps: int = Field(2000, ge=0)
    rate: float = Field(2e-3, gt=0)
    projection_rate: float = Field(5e-5, gt=0)
    """For the layers that read the encoder's states, which would otherwise learn the corpus's topics."""
    queries: int = Field(16, ge=1)
    weight: float = 0.03
    """How much the matcher's score counts beside the prior."""


def train_matcher(
    network: Network, domains: Sequence[Domain], states_of: StateCache, training: MatcherTraining, run: Run
) -> None:
    """With the encoder frozen. The matcher learns to decide alone, and to correct the prior's errors."""
    if not training.steps:
        return
    intents = [intent for domain in domains for intent in domain.intents]
    means = {intent: states_of(intent.texts).vectors.mean(0) for intent in intents}
    episodes = ShortlistEpisodes(domains, means, SUPPORT_SIZE)
    matcher = network.matcher.requires_grad_()

    def loss_of(random: Random) -> Tensor:
        episode = episodes.draw(training.queries, random)
        states = states_of(episode.texts)
        knowledge = network.knowledge_of(episode.support_texts)
        scores = matcher(*matcher_inputs(matcher, episode, states, knowledge))
        targets = torch.tensor(episode.targets, device=run.device)
        together = _prior(episode, states.vectors, network.manifest.prior) + training.weight * scores
        with_none = BASE_SCALE * pad(together, (1, 0), value=NONE_PRIOR)
        present = targets != ABSENT
        return matcher.loss(scores[present], targets[present]) + cross_entropy(with_none, targets - ABSENT)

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


def _prior(episode: Episode, vectors: Tensor, spec: PriorSpec) -> Tensor:
    sizes = torch.tensor([len(intent.texts) for intent in episode.support])
    one_hot = torch.eye(len(sizes)).repeat_interleave(sizes, 0).to(vectors)
    scores: Tensor = prior.solve(vectors @ vectors.T, one_hot, spec, torch).scores  # on meaning alone
    return scores
