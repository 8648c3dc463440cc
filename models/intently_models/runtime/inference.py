"""A prepared model: encoding texts, and matching a query against a shortlist."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from intently_models.arrays import Floats
from intently_models.artifact.folder import read_manifest
from intently_models.knowledge import load_knowledge
from intently_models.packing import lay_out, pack_ids
from intently_models.runtime.alignment import Alignment, align_words
from intently_models.runtime.backend import Backend, MatcherInput
from intently_models.runtime.encoding import Encoding, StateFormat, stack_vectors
from intently_models.runtime.onnx_backend import OnnxBackend
from intently_models.runtime.prepared import RECEIPT, TOKENIZER, WIDTHS
from intently_models.scoring.calibration import Calibration
from intently_models.text.tokenization import TextReader

TOKENS_PER_PASS = 128  # more would not stay in the processor's cache


@dataclass(frozen=True, slots=True)
class Candidate:
    """A class on a shortlist, with its texts encoded."""

    examples: Sequence[Encoding]  # nearest to the query first
    descriptors: Sequence[Encoding] = ()

    @property
    def texts(self) -> list[Encoding]:
        return [*self.examples, *self.descriptors]


class Runtime:
    """A prepared model, loaded. Safe to share between threads."""

    def __init__(self, prepared: Path, backend: Backend | None = None) -> None:
        self.manifest = manifest = read_manifest(prepared)
        self.calibration = Calibration(manifest.calibration) if manifest.calibration else None
        self.fingerprint: str = json.loads((prepared / RECEIPT).read_bytes())["key"]
        widths = json.loads((prepared / WIDTHS).read_bytes())
        self.dimension: int = widths["vector"]
        self._format = StateFormat(widths["token"], widths["sentence"])
        self._key_width, self._key_scale = widths["key"], widths["key_scale"]
        self._grid_step: int = widths["grid_step"]
        self._knowledge = load_knowledge(prepared, widths["knowledge"])
        self._no_knowledge = np.zeros(widths["knowledge"], np.float32)
        tokenizer = Tokenizer.from_file(str(prepared / TOKENIZER))
        self._reader = TextReader(tokenizer, manifest.encoder, manifest.matcher.max_tokens)
        self._backend = backend or OnnxBackend(prepared)

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        """A text's encoding is the same, bit for bit, in any batch.

        So texts share a pass only with those that would be padded to the same width alone.
        """
        tokenized_texts = [self._reader.read(text) for text in texts]
        ids = [tokenized.tokens.ids for tokenized in tokenized_texts]
        by_width: dict[int, list[int]] = {}
        for place, own in enumerate(ids):
            by_width.setdefault(len(own) + -len(own) % self._grid_step, []).append(place)
        encodings = {}
        for width, places in by_width.items():
            size = max(1, TOKENS_PER_PASS // width)
            for group in (places[start : start + size] for start in range(0, len(places), size)):
                packing = pack_ids([ids[place] for place in group], width)
                means, sentences, tokens = self._backend.encode(packing)
                for row, place in enumerate(group):
                    tokenized, own_tokens = tokenized_texts[place], tokens[packing.grid[row, 0] :]
                    encodings[place] = self._format.pack(
                        texts[place], tokenized, means[row], sentences[row], own_tokens[tokenized.content]
                    )
        return [encodings[place] for place in range(len(texts))]

    def vocabulary(self) -> list[str]:
        return list(self._reader.tokenizer.get_vocab())

    def restore(self, text: str, vector: bytes, states: bytes) -> Encoding:
        return Encoding(text, stack_vectors([vector])[0], bytes(states))

    def count_tokens(self, encoding: Encoding) -> int:
        return self._format.count_tokens(encoding)

    def match(self, query: Encoding, candidates: Sequence[Candidate]) -> Floats:
        """The matcher's own score for each candidate. Its cost is quadratic in their texts."""
        support = [text for one in candidates for text in one.texts]
        flags = [flag for one in candidates for flag in [0] * len(one.examples) + [1] * len(one.descriptors)]
        tokens, lengths = self._format.tokens([query, *support])
        sentences = self._format.sentences([query, *support])
        knowledge = self._knowledge
        inputs = MatcherInput(
            query_tokens=tokens[: lengths[0]],
            query_sentence=sentences[0],
            cosines=np.array([text.vector for text in support]) @ query.vector,
            tokens=tokens[lengths[0] :],
            sentences=sentences[1:],
            is_descriptor=np.array(flags, np.float32),
            knowledge=knowledge.embed(one.text for one in support) if knowledge else self._no_knowledge,
        )
        return self._backend.match(inputs, lay_out(lengths[1:], [len(one.texts) for one in candidates]))

    def concepts(self, candidates: Sequence[Candidate]) -> list[str] | None:
        """What the model's knowledge finds in the candidates' texts. None if it has no knowledge."""
        texts = (text.text for one in candidates for text in one.texts)
        return self._knowledge.find(texts) if self._knowledge else None

    def align(self, query: Encoding, example: Encoding) -> Alignment:
        """MGIMN's instance-level attention. A matcher that reads no tokens spreads it evenly."""
        tokens, (length, _) = self._format.tokens([query, example])
        keys = tokens[:, : self._key_width]
        scores = self._key_scale * keys[:length] @ keys[length:].T
        return align_words(self._reader.read(query.text), self._reader.read(example.text), scores)
