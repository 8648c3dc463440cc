"""A project's unlabelled queries, and their guessed labels under a network that is being tuned."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from intently_models.arrays import Floats
from intently_models.network import Network
from intently_models.scoring.fit import fit
from intently_models.scoring.regression import Labels, Regression
from intently_models.scoring.texts import TextFeatures, Texts
from intently_models.tags import PLAIN_REQUEST
from intently_models.text.terms import count_terms
from intently_models.training.domains import Domain
from intently_models.training.label_spreading import guess_labels, has_loose_classes, may_belong
from intently_models.training.loop import Run
from intently_models.training.prototype_tuning import PseudoLabels, encode_all

MOST_SOLVED, MOST_FITTED = 3000, 600  # examples
QUERIES_PER_PASS = 200


class PseudoLabeller:
    """`guesses` are at first the base model's."""

    def __init__(self, network: Network, domain: Domain, run: Run) -> None:
        self._network, self._run = network, run
        groups = [*(intent.texts for intent in domain.intents), domain.out_of_scope]
        labels = [label for label, texts in enumerate(groups) for _ in texts]
        self._labels = torch.tensor(labels, device=run.device)
        self._targets = np.eye(len(groups), dtype=np.float32)[labels]
        flags = [place >= len(one.examples) for one in domain.intents for place in range(len(one.texts))]
        self._is_descriptor = np.array(flags + [False] * len(domain.out_of_scope))
        self._texts = [*(text for texts in groups for text in texts), *domain.unlabelled]
        self._terms = list(map(count_terms, self._texts))
        self._known_shares = np.array(
            [network.reader.read(text).known_share for text in self._texts], np.float32
        )
        # By the base model: a tuned one knows the examples by heart, and draws everything towards some class.
        vectors = self._vectors()
        self._queries = domain.unlabelled
        self._spec = fit(
            *self._support(vectors, slice(min(len(labels), MOST_FITTED))), network.manifest.ridge, False
        ).spec
        examples, queries = self._mixed(vectors)
        self._is_near = may_belong(examples, self._labels, queries, len(groups))
        self._is_loose = has_loose_classes(examples, self._labels, len(domain.intents))
        self.guesses = self._guess(vectors)

    def guess_again(self) -> None:
        self.guesses = self._guess(self._vectors())

    def _guess(self, vectors: Sequence[Tensor]) -> PseudoLabels:
        count = len(self._labels)
        features, labels = self._support(vectors, slice(0, count, 1 + count // MOST_SOLVED))
        texts = Texts(features)
        regression = Regression(texts.among_themselves(), labels, self._spec)
        parts = (
            slice(start, start + QUERIES_PER_PASS)
            for start in range(count, len(self._texts), QUERIES_PER_PASS)
        )
        scores = np.concatenate(
            [regression.predict(texts.against(self._features(vectors, part))).scores for part in parts]
        )
        examples, queries = self._mixed(vectors)
        by_class, far = guess_labels(
            examples,
            self._labels,
            queries,
            self._is_near,
            torch.from_numpy(scores).to(queries),
            self._is_loose,
        )
        return PseudoLabels(
            [[self._queries[place] for place in places] for places in by_class],
            [self._queries[place] for place in far],
        )

    def _support(self, vectors: Sequence[Tensor], rows: slice) -> tuple[TextFeatures, Labels]:
        return self._features(vectors, rows), Labels(self._targets[rows], self._is_descriptor[rows])

    def _features(self, vectors: Sequence[Tensor], rows: slice) -> TextFeatures:
        first, second = (own[rows].cpu().numpy() for own in vectors)
        terms = self._terms[rows]
        ones: Floats = np.ones(len(terms), np.float32)
        counts = np.array(list(map(len, terms)))
        return TextFeatures(
            first,
            second,
            np.concatenate(terms),
            counts,
            ones,
            self._known_shares[rows],
            np.outer(ones, PLAIN_REQUEST).astype(np.float32),
        )

    def _mixed(self, vectors: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The examples' rows and the queries', whose products are the ridge's cosines."""
        (first, second), share = vectors, self._spec.second_weight
        rows = torch.cat([(1 - share) ** 0.5 * first, share**0.5 * second], 1)
        return rows[: len(self._labels)], rows[len(self._labels) :]

    def _vectors(self) -> Sequence[Tensor]:
        def encode(texts: Sequence[str]) -> Tensor:
            states = self._network.token_states([self._network.reader.read(text) for text in texts])
            return torch.cat(self._network.both_vectors(states), 1)

        both = encode_all(encode, self._texts, "guessing labels", self._run)
        return both[:, : self._network.dimension], both[:, self._network.dimension :]
