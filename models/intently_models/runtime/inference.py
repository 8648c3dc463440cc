"""A prepared model: encoding texts, and matching a query against a shortlist."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from intently_models.arrays import Floats
from intently_models.artifact.folder import read_manifest
from intently_models.errors import ModelError
from intently_models.knowledge import load_knowledge
from intently_models.packing import lay_out, pack_passes
from intently_models.runtime.alignment import Alignment, align_words
from intently_models.runtime.backend import Backend, MatcherInput
from intently_models.runtime.encoding import Encoding, StateFormat
from intently_models.runtime.matcher_vectors import MatcherVectors
from intently_models.runtime.message import RELEVANT_ENOUGH, SHORT_TEXT, Message, Part, digest
from intently_models.runtime.onnx_backend import OnnxBackend
from intently_models.runtime.prepared import MATCHER_TOKENIZER, RECEIPT, TOKENIZER, WIDTHS
from intently_models.scoring.calibration import Calibration
from intently_models.text.passages import Layout, Span, split_passages
from intently_models.text.tags import RELEVANT
from intently_models.text.tokenization import TextReader

PADDING_TOKENS = 3  # a short text with so many is cut into sentences


@dataclass(frozen=True, slots=True)
class Candidate:
    """A class on a shortlist, with its texts encoded."""

    examples: Sequence[Encoding]  # nearest to the query first
    descriptors: Sequence[Encoding] = ()

    @property
    def texts(self) -> list[Encoding]:
        return [*self.examples, *self.descriptors]


class Match(NamedTuple):
    """The matcher's verdict on each candidate."""

    scores: Floats
    opposed: Floats  # the probability that the query says the opposite of its examples


class Runtime:
    """A prepared model, loaded. Safe to share between threads."""

    def __init__(self, prepared: Path, backend: Backend | None = None) -> None:
        self.manifest = manifest = read_manifest(prepared)
        self.calibration = Calibration(manifest.calibration) if manifest.calibration else None
        self.fingerprint: str = json.loads((prepared / RECEIPT).read_bytes())["key"]
        widths = json.loads((prepared / WIDTHS).read_bytes())
        self.dimension: int = widths["vector"]
        if manifest.discount and len(manifest.discount.background) != self.dimension:
            raise ModelError(f"The model's discount needs a background of {self.dimension} numbers.")
        self._format = StateFormat(
            widths["token"], widths["sentence"], manifest.tagger is not None, widths.get("matcher_vector", 0)
        )
        self._key_width, self._key_scale = widths["key"], widths["key_scale"]
        self._grid_step: int = widths["grid_step"]
        self._knowledge = load_knowledge(prepared, widths["knowledge"])
        self._no_knowledge = np.zeros(widths["knowledge"], np.float32)
        tokenizer = Tokenizer.from_file(str(prepared / TOKENIZER))
        self._reader = TextReader(tokenizer, manifest.encoder, manifest.matcher.max_tokens)
        self._backend = backend or OnnxBackend(prepared)
        self.matcher_vectors: MatcherVectors | None = None
        if spec := manifest.matcher_encoder:
            own = Tokenizer.from_file(str(prepared / MATCHER_TOKENIZER))
            self.matcher_vectors = MatcherVectors(
                spec, own, widths["matcher_grid_step"], self._backend, self._format
            )

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        """As examples, with all that is stored of them."""
        encodings = self.encode_for_prior(texts)
        return self.matcher_vectors.add_to(encodings) if self.matcher_vectors else encodings

    def encode_for_prior(self, texts: Sequence[str]) -> list[Encoding]:
        """Without the matcher's own encoder. With a tagger, a long text gets the encoding of its digest."""
        encodings = iter(self.encode_whole([text for text in texts if not self._is_long(text)]))
        return [self._read_long(text).whole if self._is_long(text) else next(encodings) for text in texts]

    def read(self, texts: Sequence[str]) -> list[Message]:
        """As queries."""
        encodings = iter(self.encode_whole([text for text in texts if not self._is_long(text)]))
        return [
            self._read_long(text) if self._is_long(text) else self._read_short(next(encodings))
            for text in texts
        ]

    def parts(self, visible: str, spans: Sequence[Span]) -> list[Part]:
        texts = [visible[start:end] for start, end in spans]
        distinct = list(dict.fromkeys(texts))
        encodings = dict(zip(distinct, self.encode_whole(distinct), strict=True))
        return [Part(span, encodings[text]) for span, text in zip(spans, texts, strict=True)]

    def token_spans(self, part: Part) -> list[Span]:
        """In the message, for each row of the part's `token_tags`."""
        offset = part.span[0]
        return [(offset + start, offset + end) for start, end in self._reader.token_spans(part.encoding.text)]

    def near_spellings(self, word: str) -> list[str]:
        return self._reader.speller.alternatives(word) if self._reader.speller else []

    def encode_whole(self, texts: Sequence[str]) -> list[Encoding]:
        tokenized_texts = [self._reader.read(text) for text in texts]
        ids = [tokenized.tokens.ids for tokenized in tokenized_texts]
        encodings = {}
        for places, packing in pack_passes(ids, self._grid_step):
            means, sentences, tokens, tags = self._backend.encode(packing)
            for row, place in enumerate(places):
                tokenized, own_tokens = tokenized_texts[place], tokens[packing.grid[row, 0] :]
                own_tags = None if tags is None else tags[packing.grid[row, 0] :][1 : len(ids[place]) - 1]
                encodings[place] = self._format.pack(
                    texts[place],
                    tokenized,
                    means[row],
                    sentences[row],
                    own_tokens[tokenized.content],
                    own_tags,
                )
        return [encodings[place] for place in range(len(texts))]

    def vocabulary(self) -> list[str]:
        return list(self._reader.tokenizer.get_vocab())

    def restore(self, text: str, vector: bytes, states: bytes) -> Encoding:
        return self._format.restore(text, vector, bytes(states))

    def count_tokens(self, encoding: Encoding) -> int:
        return self._format.count_tokens(encoding)

    def match(self, query: Encoding, candidates: Sequence[Candidate]) -> Match:
        """Its cost is quadratic in the candidates' texts."""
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
        layout = lay_out(lengths[1:], [len(one.texts) for one in candidates])
        scores, *opposed = self._backend.match(inputs, layout).reshape(len(candidates), -1).T
        return Match(scores, (1 + np.tanh(opposed[0] / 2)) / 2 if opposed else np.zeros_like(scores))

    def concepts(self, candidates: Sequence[Candidate]) -> list[str] | None:
        """What the model's knowledge finds in the candidates' texts. None if it has no knowledge."""
        texts = (text.text for one in candidates for text in one.texts)
        return self._knowledge.find(texts) if self._knowledge else None

    def align(self, query: Encoding, example: Encoding) -> Alignment:
        """MGIMN's instance-level attention. A matcher that reads no tokens spreads it evenly."""
        # The states of a long text are those of its digest, whose words are not kept.
        query, example = (
            self.encode_whole([one.text])[0] if self._is_long(one.text) else one for one in (query, example)
        )
        tokens, (length, _) = self._format.tokens([query, example])
        keys = tokens[:, : self._key_width]
        scores = self._key_scale * keys[:length] @ keys[length:].T
        return align_words(self._reader.read(query.text), self._reader.read(example.text), scores)

    def _is_long(self, text: str) -> bool:
        return self.manifest.tagger is not None and len(text) > SHORT_TEXT

    def _read_short(self, whole: Encoding) -> Message:
        text, tags = whole.text, whole.token_tags
        if tags is None:
            return Message(whole, text)
        has_padding = sum(one < RELEVANT_ENOUGH for one in tags[:, RELEVANT].tolist()) >= PADDING_TOKENS
        if not (has_padding or whole.truncated or "\n" in text or "<" in text):
            return Message(whole, text)
        layout = split_passages(text)
        if [one.span for one in layout.passages] == [(0, len(text))] and layout.visible == text:
            return Message(whole, text, [Part((0, len(text)), whole)])
        return Message(whole, layout.visible, self._passages(layout), whole.truncated)

    def _read_long(self, text: str) -> Message:
        layout = split_passages(text)
        passages = self._passages(layout)
        brief = digest(layout.visible, passages) or text
        same = (one.encoding for one in passages if one.encoding.text == brief)
        summary = next(same, None) or self.encode_whole([brief])[0]
        cut_off = any(
            one.encoding.truncated and one.encoding.tags.relevant >= RELEVANT_ENOUGH for one in passages
        )
        truncated = cut_off or (summary.truncated and not passages)
        return Message(
            summary.standing_for(text, truncated=truncated), layout.visible, passages, is_long=True
        )

    def _passages(self, layout: Layout) -> list[Part]:
        parts = self.parts(layout.visible, [one.span for one in layout.passages])
        return [
            part._replace(forwarded=one.forwarded) for part, one in zip(parts, layout.passages, strict=True)
        ]
