"""A project's unlabelled queries, and their guessed labels under a network that is being tuned."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from intently_models.network import Network
from intently_models.scoring import prior
from intently_models.scoring.prior import TextFeatures
from intently_models.text.spelling import spelling_vector
from intently_models.training.domains import Domain
from intently_models.training.label_spreading import guess_labels, has_loose_classes, may_belong
from intently_models.training.loop import Run
from intently_models.training.prototype_tuning import Anchored, PseudoLabels, encode_all


class PseudoLabeller:
    """`guesses` are at first the base model's."""

    def __init__(self, network: Network, domain: Domain, run: Run) -> None:
        self._network, self._run = network, run
        groups = [*(intent.texts for intent in domain.intents), domain.out_of_scope]
        self._labels = torch.tensor(
            [label for label, texts in enumerate(groups) for _ in texts], device=run.device
        )
        self._texts = [*(text for texts in groups for text in texts), *domain.unlabelled]
        read = [network.reader.read(text) for text in self._texts]
        spellings = torch.tensor(np.array([spelling_vector(one.seen) for one in read]), dtype=torch.float32)
        self._spellings = normalize(spellings, dim=-1).numpy()
        self._legibility = np.array([one.legibility for one in read], np.float32)
        vectors = self._vectors()
        self._queries = list(map(Anchored, domain.unlabelled, vectors[len(self._labels) :]))
        examples, queries = self._features(vectors)
        # By the base model: a tuned one draws everything towards some class.
        self._is_near = may_belong(examples, self._labels, queries, len(groups))
        self._is_loose = has_loose_classes(examples, self._labels, len(domain.intents))
        self.guesses = self._guess(examples, queries)

    def guess_again(self) -> None:
        self.guesses = self._guess(*self._features(self._vectors()))

    def _guess(self, examples: Tensor, queries: Tensor) -> PseudoLabels:
        spec = self._network.manifest.prior
        by_class, far = guess_labels(examples, self._labels, queries, self._is_near, spec, self._is_loose)
        return PseudoLabels(
            [[self._queries[place] for place in places] for places in by_class],
            [self._queries[place] for place in far],
        )

    def _features(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """The examples', and the queries'."""
        texts = TextFeatures(
            vectors.cpu().numpy(), self._spellings, self._legibility, np.empty(0, np.float32)
        )
        rows = torch.from_numpy(prior.features(texts, self._network.manifest.prior)).to(vectors)
        return rows[: len(self._labels)], rows[len(self._labels) :]

    def _vectors(self) -> Tensor:
        return encode_all(self._network.vectors, self._texts, "guessing labels", self._run)
