"""A prepared model: encoding texts, and matching a query against some classes."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from intently_models.arrays import Floats
from intently_models.artifact.folder import read_manifest
from intently_models.knowledge import load_knowledge
from intently_models.packing import lay_out, pack_passes
from intently_models.runtime.alignment import Alignment, align_words
from intently_models.runtime.backend import Backend, MatcherInput
from intently_models.runtime.background import encode_background
from intently_models.runtime.encoding import Encoding, StateFormat, stack_vectors
from intently_models.runtime.onnx_backend import OnnxBackend
from intently_models.runtime.prepared import BACKGROUND, MATCHER_TOKENIZER, RECEIPT, TOKENIZER, WIDTHS
from intently_models.scoring.head import Head
from intently_models.tags import RELEVANT
from intently_models.text import segments
from intently_models.text.terms import count_terms
from intently_models.text.tokenization import TextReader, TokenizedText

BYTES_PER_TOKEN = 3  # few texts have fewer, so a window of so many is seldom cut off
LEADING_TOKENS = 5  # a text has a tag if so many of its tokens do
OPENING_TOKENS = 50  # people say their point first: after so many relevant ones, a token counts a quarter
LEAST_WEIGHT = 0.1  # of a token that asks for nothing, in its text's first vector


class Window(NamedTuple):
    """What the encoder makes of one stretch of a text."""

    text: str
    tokenized: TokenizedText
    mean: Floats
    second: Floats
    tags: Floats  # [n_token, N_TAG]
    for_matcher: tuple[Floats, Floats]  # a vector of the whole, and a row for each of the first tokens


class Candidate(NamedTuple):
    """A class, as the matcher reads it."""

    examples: Sequence[Encoding]  # nearest to the query first
    descriptors: Sequence[Encoding] = ()

    @property
    def texts(self) -> list[Encoding]:
        return [*self.examples, *self.descriptors]


class Runtime:
    """A prepared model, loaded. Safe to share between threads."""

    def __init__(self, prepared: Path, backend: Backend | None = None) -> None:
        self.manifest = manifest = read_manifest(prepared)
        self.head = Head.of(manifest.head) if manifest.head else None
        self.fingerprint: str = json.loads((prepared / RECEIPT).read_bytes())["key"]
        self._widths = widths = json.loads((prepared / WIDTHS).read_bytes())
        self.dimension: int = widths["vector"]
        self.format = StateFormat(
            self.dimension, widths["sentence"], widths["token"], widths["matcher_vector"]
        )
        self._knowledge = load_knowledge(prepared, widths["knowledge"])
        self._no_knowledge = np.zeros(widths["knowledge"], np.float32)
        tokenizer = Tokenizer.from_file(str(prepared / TOKENIZER))
        self.reader = TextReader(tokenizer, manifest.encoder, manifest.matcher.max_tokens)
        self.window_bytes = BYTES_PER_TOKEN * manifest.encoder.max_tokens
        self._backend = backend or OnnxBackend(prepared)
        self.background = self._load_background(prepared / BACKGROUND)
        self._matcher_reader = None
        if spec := manifest.matcher_encoder:
            self._matcher_reader = TextReader(Tokenizer.from_file(str(prepared / MATCHER_TOKENIZER)), spec, 1)

    def _load_background(self, stored: Path) -> Floats:
        """An export that an earlier release stored has none."""
        return np.load(stored) if stored.is_file() else self._encode_background()

    def _encode_background(self) -> Floats:
        return encode_background(self.reader, self._backend, self._widths["grid_step"])

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        """As examples, with all that is stored of them."""
        return self.with_matcher_vectors(self.encode_whole(texts))

    def encode_whole(self, texts: Sequence[str]) -> list[Encoding]:
        """Without the matcher's own encoder."""
        layouts = [segments.lay_out(text, self.window_bytes) for text in texts]
        rows = zip(texts, layouts, self.encode_layouts(layouts), strict=True)
        return [self.pool(text, windows, layout.visible) for text, layout, windows in rows]

    def with_matcher_vectors(self, encodings: Sequence[Encoding]) -> list[Encoding]:
        if not self._matcher_reader:
            return list(encodings)
        ids = [self._matcher_reader.read(encoding.source).tokens.ids for encoding in encodings]
        means = np.empty((len(encodings), self._widths["matcher_vector"]), np.float32)
        for places, packing in pack_passes(ids, self._widths["matcher_grid_step"]):
            means[places] = self._backend.encode_for_matcher(packing)
        return list(map(self.format.with_matcher_vector, encodings, means))

    def encode_layouts(self, layouts: Sequence[segments.Layout]) -> list[list[Window]]:
        texts = [
            [visible[own[0].span[0] : own[-1].span[1]] for own in windows] for visible, windows in layouts
        ]
        encoded = iter(self.encode_windows([text for own in texts for text in own]))
        return [[next(encoded) for _ in own] for own in texts]

    def encode_windows(self, texts: Sequence[str]) -> list[Window]:
        distinct = list(dict.fromkeys(texts))
        read = [self.reader.read(text) for text in distinct]
        windows = {}
        for places, packing in pack_passes([one.tokens.ids for one in read], self._widths["grid_step"]):
            output = self._backend.encode(packing)
            for row, place in enumerate(places):
                text, tokenized, start = distinct[place], read[place], packing.grid[row, 0]
                windows[text] = Window(
                    text,
                    tokenized,
                    output.means[row],
                    output.seconds[row],
                    output.tags[start + 1 : start + max(2, len(tokenized.tokens) - 1)],
                    (output.sentences[row], output.tokens[start:][tokenized.content]),
                )
        return [windows[text] for text in texts]

    def pool(self, text: str, windows: Sequence[Window], visible: str) -> Encoding:
        """The first vector is mostly of the early windows that ask for something, the second of all alike."""
        sizes = np.array([len(window.tags) for window in windows], np.float32)
        relevant = np.array([window.tags[:, RELEVANT].sum() for window in windows])
        asking = (relevant + LEAST_WEIGHT * sizes) / (
            1 + (relevant.cumsum() - relevant) / OPENING_TOKENS
        ) ** 2
        leading, tags = windows[asking.argmax()], np.concatenate([window.tags for window in windows])
        tags[:, RELEVANT + 1 :] *= tags[:, RELEVANT, None] ** 0.5
        return self.format.pack(
            text,
            (
                asking @ np.array([window.mean for window in windows]),
                sizes @ np.array([window.second for window in windows]),
            ),
            count_terms(visible),
            len(tags),
            float(sizes @ [window.tokenized.known_share for window in windows]) / len(tags),
            np.sort(tags, 0)[-LEADING_TOKENS:].mean(0),
            leading.for_matcher,
            leading.tokenized.source,
        )

    def restore(self, text: str, vector: bytes, states: bytes) -> Encoding:
        return Encoding(text, stack_vectors([vector])[0], bytes(states))

    def match(self, query: Encoding, candidates: Sequence[Candidate]) -> Floats:
        """[n_way, 1 or 2], as `Matcher.outputs`. Its cost is quadratic in the candidates' texts."""
        support = [text for one in candidates for text in one.texts]
        flags = [flag for one in candidates for flag in [0] * len(one.examples) + [1] * len(one.descriptors)]
        sentences, tokens, lengths = self.format.for_matcher([query, *support])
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

    def align(self, query: str, example: str) -> Alignment:
        """MGIMN's instance-level attention. A matcher that reads no tokens spreads it evenly."""
        windows = self.encode_windows([query, example])
        ours, theirs = (window.for_matcher[1][:, : self._widths["key"]] for window in windows)
        return align_words(
            windows[0].tokenized, windows[1].tokenized, self._widths["key_scale"] * ours @ theirs.T
        )
