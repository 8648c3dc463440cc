"""Other ways to classify with the same encoder. SetFit and semantic-router come with the `benchmarks` extra.

Each loads the encoder from a local folder, so that none looks anything up on the model hub, and none reports
to a service.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_ENCODER_FILES = ["*.json", "vocab.txt", "model.safetensors"]

Classes = Mapping[str, Sequence[str]]


class Prediction(NamedTuple):
    label: str
    score: float  # higher is surer; each peer has its own scale


class Peer(Protocol):
    name: str

    def fit(self, classes: Classes) -> None: ...

    def predict(self, texts: Sequence[str]) -> list[Prediction]: ...


@cache
def encoder_folder(name_or_dir: str = ENCODER) -> str:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import snapshot_download

    if Path(name_or_dir).is_dir():
        return str(Path(name_or_dir).resolve())
    return snapshot_download(name_or_dir, allow_patterns=_ENCODER_FILES, ignore_patterns=["data_config.json"])


class BareEncoder:
    """transformers' own forward pass in fp32, then the nearest class mean."""

    name = "bare PyTorch encoder"

    def __init__(self, encoder: str = ENCODER) -> None:
        folder = encoder_folder(encoder)
        from transformers import AutoModel, AutoTokenizer

        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModel.from_pretrained(folder).eval()

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        import torch

        batch = self._tokenizer(
            list(texts), padding=True, truncation=True, max_length=128, return_tensors="pt"
        )
        with torch.inference_mode():
            states = self._model(**batch).last_hidden_state * batch["attention_mask"][..., None]
            return torch.nn.functional.normalize(states.sum(1)).numpy()

    def fit(self, classes: Classes) -> None:
        means = np.array([self.encode(texts).mean(0) for texts in classes.values()])
        self._labels, self._means = list(classes), means / np.linalg.norm(means, axis=1, keepdims=True)

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        batches = (self.encode(texts[start : start + 32]) for start in range(0, len(texts), 32))
        rows = (row for vectors in batches for row in vectors @ self._means.T)
        return [Prediction(self._labels[row.argmax()], float(row.max())) for row in rows]


class SetFit:
    """With no iterations only the head is fitted, which takes seconds and predicts at the same speed."""

    name = "SetFit"

    def __init__(self, encoder: str = ENCODER, iterations: int = 10) -> None:
        self._folder, self._iterations = encoder_folder(encoder), iterations

    def fit(self, classes: Classes) -> None:
        from datasets import Dataset
        from setfit import SetFitModel, Trainer, TrainingArguments

        self._labels = list(classes)
        texts = [text for own in classes.values() for text in own]
        labels = [label for label, own in enumerate(classes.values()) for _ in own]
        self.model = SetFitModel.from_pretrained(self._folder, local_files_only=True, device="cpu")
        if not self._iterations:
            self.model.fit(texts, labels, num_epochs=1)
            return
        with TemporaryDirectory() as scratch:
            arguments = TrainingArguments(
                output_dir=scratch, num_iterations=self._iterations, report_to="none", save_strategy="no"
            )
            Trainer(self.model, arguments, Dataset.from_dict({"text": texts, "label": labels})).train()

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        rows = self.model.predict_proba(list(texts), as_numpy=True, show_progress_bar=False)
        return [Prediction(self._labels[row.argmax()], float(row.max())) for row in rows]


class SemanticRouter:
    """Its defaults and its local index, with no threshold. It has no call for several texts."""

    name = "semantic-router"

    def __init__(self, encoder: str = ENCODER) -> None:
        folder = encoder_folder(encoder)
        from semantic_router.encoders import HuggingFaceEncoder

        self._encoder = HuggingFaceEncoder(name=folder, device="cpu")

    def fit(self, classes: Classes) -> None:
        from semantic_router import IndexedRouter, Route

        routes = [Route(name=name, utterances=list(texts)) for name, texts in classes.items()]
        self._router = IndexedRouter(self._encoder, routes)

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        return [Prediction(choice.name, choice.confidence) for choice in map(self._router, texts)]


PEERS: dict[str, Callable[[], Peer]] = {
    "encoder": BareEncoder,
    "setfit": SetFit,
    "semantic-router": SemanticRouter,
}
