"""Knowledge embeddings by the bilinear model (Yang et al., 2015): equation 9 of the KGML paper."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, normalize

from intently_models.knowledge.facts import Triple
from intently_models.knowledge.retrieval import KNOWLEDGE_WIDTH
from intently_models.matchers.base import MASKED
from intently_models.training.loop import Run


class Schedule(NamedTuple):
    epochs: int = 30
    fewest_steps: int = 200
    batch: int = 2048
    corruptions: int = 128  # entities that stand in for the subjects and objects of a whole batch
    margin: float = 4.0
    rate: float = 0.6


class Ranking(NamedTuple):
    mrr: float
    hits_at_10: float
    triples: int


class Bilinear(nn.Module):
    def __init__(self, triples: Sequence[Triple], seed: int = 0) -> None:
        super().__init__()
        self.entity_rows = _number(name for subject, _, object_ in triples for name in (subject, object_))
        self.relation_rows = _number(relation for _, relation, _ in triples)
        self._random = torch.Generator().manual_seed(seed)
        start = torch.randn(len(self.entity_rows), KNOWLEDGE_WIDTH, generator=self._random)
        self.entities = nn.Parameter(start * KNOWLEDGE_WIDTH**-0.5)
        self.relations = nn.Parameter(torch.ones(len(self.relation_rows), KNOWLEDGE_WIDTH))

    def rows(self, triples: Iterable[Triple]) -> Tensor:
        """[n, 3], without the triples that hold a name which the model has not met."""
        tables = (self.entity_rows, self.relation_rows, self.entity_rows)
        rows = [[table.get(name, -1) for table, name in zip(tables, one, strict=True)] for one in triples]
        return torch.tensor([row for row in rows if -1 not in row], dtype=torch.long).view(-1, 3)

    def vectors(self, rows: Tensor) -> Tensor:
        """Of length 1, or the loss could be lowered by growth alone."""
        return normalize(embedding(rows, self.entities, sparse=True), dim=-1)

    def validity(self, known: Tensor, relations: Tensor, candidates: Tensor) -> Tensor:
        """Equation 9, [n, n_candidate]. It is symmetric, so `known` may be subjects or objects."""
        return (known * embedding(relations, self.relations)) @ candidates.T

    def margin_loss(self, triples: Tensor, corruptions: Tensor, margin: float) -> Tensor:
        subjects, relations, objects = triples.T
        ends = torch.cat([subjects, objects])
        vectors, strangers = self.vectors(torch.cat([ends, corruptions])).split([len(ends), len(corruptions)])
        subject_vectors, object_vectors = vectors.chunk(2)
        true = (subject_vectors * embedding(relations, self.relations) * object_vectors).sum(1)
        corrupted = self.validity(vectors, relations.repeat(2), strangers)
        unchanged = ends.roll(len(triples))[:, None] == corruptions
        shortfalls: Tensor = corrupted.masked_fill(unchanged, MASKED) + (margin - true).repeat(2)[:, None]
        # Most corruptions are absurd and teach nothing, so the plausible ones weigh more.
        return (shortfalls.detach().softmax(1) * shortfalls.relu()).sum()

    def fit(self, triples: Sequence[Triple], schedule: Schedule, run: Run) -> None:
        rows = self.rows(triples)
        batch = min(schedule.batch, len(rows))
        steps = max(schedule.fewest_steps, schedule.epochs * len(rows) // batch)
        optimiser = torch.optim.Adagrad(self.parameters(), schedule.rate)
        for step in range(steps):
            run.progress("knowledge", step, steps)
            chosen = rows[torch.randint(len(rows), (batch,), generator=self._random)]
            corruptions = torch.randint(len(self.entities), (schedule.corruptions,), generator=self._random)
            self.margin_loss(chosen, corruptions, schedule.margin).backward()
            with torch.sparse.check_sparse_tensor_invariants(enable=False):
                optimiser.step()
            optimiser.zero_grad()
        run.progress("knowledge", steps, steps)

    @torch.no_grad()
    def rank(self, held_out: Iterable[Triple], true: Iterable[Triple]) -> Ranking:
        """Each subject and each object among all entities, less the others that make a `true` triple."""
        answers = defaultdict(list)
        for subject, relation, object_ in self.rows(true).tolist():
            answers[subject, relation, "object"].append(object_)
            answers[object_, relation, "subject"].append(subject)
        entities, triples = normalize(self.entities, dim=-1), self.rows(held_out)
        ranks = []
        for side, asked in (("object", triples), ("subject", triples.flip(1))):
            for chunk in asked.split(256):
                scores = self.validity(entities[chunk[:, 0]], chunk[:, 1], entities)
                for row, (known, relation, wanted) in zip(scores, chunk.tolist(), strict=True):
                    own = row[wanted].item()
                    row[[wanted, *answers[known, relation, side]]] = -torch.inf
                    ranks.append(1 + int((row >= own).count_nonzero()))
        places = torch.tensor(ranks)
        return Ranking((1 / places).mean().item(), (places <= 10).float().mean().item(), len(triples))


def _number(names: Iterable[str]) -> dict[str, int]:
    return {name: row for row, name in enumerate(dict.fromkeys(names))}
