"""The plain baseline: an untuned MiniLM, TF-IDF of character 4-grams, and a kernel ridge regression."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer

from intently_models.arrays import Floats
from intently_models.artifact.hub import pin_encoder
from intently_models.network.transformer import load_pretrained
from intently_models.text.names import descriptors

ENCODER, TOKENS = "sentence-transformers/all-MiniLM-L6-v2", 256
TERM_WEIGHT, RIDGE = 0.4, 0.3


class PlainBaseline:
    def __init__(self) -> None:
        self._encoder, self._tokenizer = load_pretrained(pin_encoder(ENCODER)[1])
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(TOKENS)

    def predict(self, classes: Mapping[str, Sequence[str]], queries: Sequence[str]) -> list[str]:
        """Each class's name is one more example."""
        groups = [[*examples, *descriptors(name, None)] for name, examples in classes.items()]
        texts = [text for group in groups for text in group]
        terms = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True).fit(texts)
        vectors, counts = self._vectors([*texts, *queries]), terms.transform([*texts, *queries])
        size = len(texts)
        kernel = np.exp(vectors @ vectors[:size].T - 1) + TERM_WEIGHT * (counts @ counts[:size].T).toarray()
        targets = np.eye(len(groups)).repeat(list(map(len, groups)), 0)
        scores = kernel[size:] @ np.linalg.solve(kernel[:size] + RIDGE * np.eye(size), targets)
        return [list(classes)[place] for place in scores.argmax(1)]

    @torch.no_grad()
    def _vectors(self, texts: Sequence[str]) -> Floats:
        ids = (torch.tensor([self._tokenizer.encode(text).ids]) for text in texts)
        means = torch.cat([self._encoder(own).last_hidden_state.mean(1) for own in ids])
        return torch.nn.functional.normalize(means).numpy()
