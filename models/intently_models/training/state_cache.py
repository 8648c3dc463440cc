"""The states of a frozen encoder, computed once for each text."""

from collections.abc import Sequence

import torch
from torch import Tensor

from intently_models.network import Network
from intently_models.network.transformer import TEXTS_PER_PASS, States
from intently_models.training.domains import Domain
from intently_models.training.loop import Run


class StateCache:
    def __init__(self, network: Network, domains: Sequence[Domain], run: Run) -> None:
        self._rows: dict[str, Tensor] = {}  # [CLS], the mean, then the tokens
        texts = {text for domain in domains for intent in domain.intents for text in intent.texts}
        texts |= {text for domain in domains for text in domain.out_of_scope}
        distinct = sorted(texts, key=lambda text: (len(text), text))
        for start in range(0, len(distinct), TEXTS_PER_PASS):
            run.progress("encoding", start, len(distinct))
            batch = distinct[start : start + TEXTS_PER_PASS]
            with torch.no_grad(), run.autocast():
                states = network.encode(batch)
            for text, tokens, cls, mean in zip(batch, *states, strict=True):
                self._rows[text] = torch.cat([cls[None], mean[None], tokens]).half()
        run.progress("encoding", len(distinct), len(distinct))

    def sample_tokens(self, texts: int = 4000) -> Tensor:
        return torch.cat(self(list(self._rows)[:: 1 + len(self._rows) // texts]).tokens)

    def __call__(self, texts: Sequence[str]) -> States:
        rows = [self._rows[text].float() for text in texts]
        return States(
            tokens=[text[2:] for text in rows],
            cls=torch.stack([text[0] for text in rows]),
            mean=torch.stack([text[1] for text in rows]),
        )
