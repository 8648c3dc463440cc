"""Other ways to classify with the same encoder. They come with the `benchmarks` extra."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_ENCODER = "Xenova/all-MiniLM-L6-v2"  # the same weights, exported in fp32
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

    def __init__(self, encoder: str = ENCODER, max_tokens: int = 128) -> None:
        folder = encoder_folder(encoder)
        from transformers import AutoModel, AutoTokenizer

        self._max_tokens = max_tokens
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModel.from_pretrained(folder).eval()

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        import torch

        batch = self._tokenizer(
            list(texts), padding=True, truncation=True, max_length=self._max_tokens, return_tensors="pt"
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


class SetFitOnOnnx:
    """SetFit's logistic head on its encoder in ONNX Runtime, which is what its export runs."""

    name = "SetFit on ONNX Runtime"

    def __init__(self) -> None:
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            hf_hub_download(ONNX_ENCODER, "onnx/model.onnx"), options
        )
        self._tokenizer = Tokenizer.from_file(hf_hub_download(ONNX_ENCODER, "tokenizer.json"))
        self._tokenizer.enable_padding()

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        rows = [
            (one.ids, one.attention_mask, one.type_ids) for one in self._tokenizer.encode_batch(list(texts))
        ]
        ids, mask, types = np.array(rows).swapaxes(0, 1)
        [states] = self._session.run(
            None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        )
        sums = (states * mask[..., None]).sum(1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)

    def fit(self, classes: Classes) -> None:
        from sklearn.linear_model import LogisticRegression

        labels = [label for label, own in classes.items() for _ in own]
        head = LogisticRegression().fit(np.vstack([self.encode(own) for own in classes.values()]), labels)
        self._labels, self._weights, self._bias = head.classes_.tolist(), head.coef_.T, head.intercept_

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        batches = (self.encode(texts[start : start + 32]) for start in range(0, len(texts), 32))
        rows = (row for vectors in batches for row in vectors @ self._weights + self._bias)
        return [Prediction(self._labels[row.argmax()], float(row.max())) for row in rows]


class SemanticRouterOnFastEmbed(SemanticRouter):
    name = "semantic-router on FastEmbed"

    def __init__(self) -> None:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from semantic_router.encoders import FastEmbedEncoder

        TextEmbedding.add_custom_model(
            ONNX_ENCODER, PoolingType.MEAN, True, ModelSource(hf=ONNX_ENCODER), 384
        )
        self._encoder = FastEmbedEncoder(name=ONNX_ENCODER, threads=1)


class Model2Vec(BareEncoder):
    """Static vectors that it distils from the same encoder, then the nearest class mean."""

    name = "model2vec"

    def __init__(self, encoder: str = ENCODER) -> None:
        folder = encoder_folder(encoder)
        from model2vec.distill import distill

        self._static = distill(folder, device="cpu")

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.asarray(self._static.encode(list(texts), use_multiprocessing=False), np.float32)


PEERS: dict[str, Callable[[], Peer]] = {
    "encoder": BareEncoder,
    "setfit": SetFit,
    "semantic-router": SemanticRouter,
}
