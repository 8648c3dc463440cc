"""The states of a frozen encoder, computed once for each text."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from intently_models.network import Network
from intently_models.network.transformer import TEXTS_PER_PASS, States
from intently_models.training.domains import Domain
from intently_models.training.loop import Run


class StateCache:
    def __init__(self, network: Network, domains: Sequence[Domain], run: Run) -> None:
        self._rows: dict[str, tuple[Tensor, ...]] = {}  # as in `States`
        texts = {text for domain in domains for intent in domain.intents for text in intent.texts}
        texts |= {text for domain in domains for text in domain.out_of_scope}
        texts |= {text for domain in domains for intent in domain.intents for text in intent.negations}
        distinct = sorted(texts, key=lambda text: (len(text), text))
        for start in range(0, len(distinct), TEXTS_PER_PASS):
            run.progress("encoding", start, len(distinct))
            batch = distinct[start : start + TEXTS_PER_PASS]
            with torch.no_grad(), run.autocast():
                states = network.encode(batch)
            for text, *parts in zip(batch, *states, strict=True):
                self._rows[text] = tuple(part.half() for part in parts)
        run.progress("encoding", len(distinct), len(distinct))

    def sample_tokens(self, texts: int = 4000) -> Tensor:
        return torch.cat(self(list(self._rows)[:: 1 + len(self._rows) // texts]).tokens)

    def vectors(self, texts: Sequence[str]) -> Tensor:
        return normalize(torch.stack([self._rows[text][2] for text in texts]).float(), dim=-1)

    def __call__(self, texts: Sequence[str]) -> States:
        tokens, cls, mean = zip(*(self._rows[text] for text in texts), strict=True)
        return States([text.float() for text in tokens], torch.stack(cls).float(), torch.stack(mean).float())
