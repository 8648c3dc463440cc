"""Encoding a text, and scoring it against a shortlist: the prior, the matcher, then the calibration."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from intently_models import prior
from intently_models.calibration import Calibration, Evidence, class_signals, query_signals
from intently_models.encoding import Encoding, Floats, StateFormat, stack_heads, stack_vectors
from intently_models.errors import ModelError
from intently_models.folder import read_manifest
from intently_models.knowledge import load_knowledge
from intently_models.layout import lay_out, pack_ids
from intently_models.reading import Reader
from intently_models.runtime.alignment import Alignment, align_words
from intently_models.runtime.graph import Graph
from intently_models.runtime.prepared import ENCODER_GRAPH, MATCHER_GRAPH, RECEIPT, TOKENIZER, WIDTHS

NEAREST_EXAMPLES = 12  # of a class, for the prior
SUPPORT_SIZE = 3  # of those, for the matcher, whose cost is quadratic in them
VERBATIM_CONFIDENCE = 0.99
CONTESTED_CONFIDENCE = 0.8  # shared by several that store the very text, so that none reaches a threshold
TOKENS_PER_PASS = 128  # more would not stay in the processor's cache


@dataclass(frozen=True, slots=True)
class Candidate:
    examples: Sequence[Encoding]  # nearest to the query first, at most NEAREST_EXAMPLES
    descriptors: Sequence[Encoding] = ()


@dataclass(frozen=True, slots=True)
class Scores:
    prior: Floats
    matcher: Floats
    confidence: NDArray[np.float64]
    seconds: dict[str, float]


class Runtime:
    """Safe to share between threads."""

    def __init__(self, prepared: Path, threads: int = 1, device: str = "cpu") -> None:
        self.manifest = manifest = read_manifest(prepared)
        self.fingerprint: str = json.loads((prepared / RECEIPT).read_bytes())["key"]
        widths = json.loads((prepared / WIDTHS).read_bytes())
        self.dimension: int = widths["vector"]
        self._format = StateFormat(widths["token"], widths["sentence"])
        self._key_width, self._key_scale = widths["key"], widths["key_scale"]
        self._grid_step: int = widths["grid_step"]
        self._knowledge = load_knowledge(prepared, widths["knowledge"])
        self._no_knowledge = np.zeros(widths["knowledge"], np.float32)
        tokenizer = Tokenizer.from_file(str(prepared / TOKENIZER))
        self._reader = Reader(tokenizer, manifest.encoder, manifest.matcher.max_tokens)
        self._encoder = Graph(prepared / ENCODER_GRAPH, threads, device)
        self._matcher = Graph(prepared / MATCHER_GRAPH, threads, device)
        self._calibration = Calibration(manifest.calibration) if manifest.calibration else None

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        """A text's encoding is the same, bit for bit, in any company.

        So texts share a pass only with those that would be padded to the same width alone.
        """
        readings = [self._reader.read(text) for text in texts]
        ids = [reading.tokens.ids for reading in readings]
        by_width: dict[int, list[int]] = {}
        for place, own in enumerate(ids):
            by_width.setdefault(len(own) + -len(own) % self._grid_step, []).append(place)
        encodings = {}
        for width, places in by_width.items():
            size = max(1, TOKENS_PER_PASS // width)
            for group in (places[start : start + size] for start in range(0, len(places), size)):
                packing = pack_ids([ids[place] for place in group], width)
                means, sentences, tokens = self._encoder.run(packing._asdict())
                for row, place in enumerate(group):
                    reading, own_tokens = readings[place], tokens[packing.grid[row, 0] :]
                    encodings[place] = self._format.pack(
                        texts[place], reading, means[row], sentences[row], own_tokens[reading.content]
                    )
        return [encodings[place] for place in range(len(texts))]

    def vocabulary(self) -> list[str]:
        return list(self._reader.tokenizer.get_vocab())

    def restore(self, text: str, vector: bytes, states: bytes) -> Encoding:
        return Encoding(text, stack_vectors([vector])[0], bytes(states))

    def score(
        self, query: Encoding, shortlist: Sequence[Candidate], support_size: int = SUPPORT_SIZE
    ) -> Scores:
        if self._calibration is None:
            raise ModelError("The model has no calibration: its training did not finish.")
        start = perf_counter()
        matcher = self.match(query, shortlist, support_size)
        matched = perf_counter()
        evidence = self.weigh(query, shortlist, matcher)
        weighed = perf_counter()
        confidence = self._calibration.confidences(evidence)
        if (holders := _verbatim_holders(query, shortlist)).any():
            share = VERBATIM_CONFIDENCE if holders.sum() == 1 else CONTESTED_CONFIDENCE / holders.sum()
            confidence = (1 - VERBATIM_CONFIDENCE) * confidence + share * holders
        seconds = {"matcher": matched - start, "prior": weighed - matched, "decide": perf_counter() - weighed}
        return Scores(evidence.prior, matcher, confidence, seconds)

    def match(
        self, query: Encoding, shortlist: Sequence[Candidate], support_size: int = SUPPORT_SIZE
    ) -> Floats:
        """The matcher's own score for each candidate."""
        groups = [(one.examples[:support_size], one.descriptors) for one in shortlist]
        support = [text for examples, descriptors in groups for text in (*examples, *descriptors)]
        flags = [flag for examples, names in groups for flag in [0] * len(examples) + [1] * len(names)]
        tokens, lengths = self._format.tokens([query, *support])
        sentences = self._format.sentences([query, *support])
        layout = lay_out(lengths[1:], [len(examples) + len(descriptors) for examples, descriptors in groups])
        inputs = {
            "query_tokens": tokens[: lengths[0]],
            "query_sentence": sentences[0],
            "cosines": np.array([text.vector for text in support]) @ query.vector,
            "tokens": tokens[lengths[0] :],
            "sentences": sentences[1:],
            "is_descriptor": np.array(flags, np.float32),
            "knowledge": self._no_knowledge,
        }
        if self._knowledge:
            inputs["knowledge"] = self._knowledge.embed(one.text for one in support)
        return self._matcher.run(inputs | layout._asdict())[0]

    def concepts(self, shortlist: Sequence[Candidate], support_size: int = SUPPORT_SIZE) -> list[str] | None:
        """What the model's knowledge finds in the texts that `match` reads. None if it has no knowledge."""
        texts = (text.text for one in shortlist for text in (*one.examples[:support_size], *one.descriptors))
        return self._knowledge.find(texts) if self._knowledge else None

    def weigh(self, query: Encoding, shortlist: Sequence[Candidate], matcher: Floats) -> Evidence:
        """Solve the prior on the shortlist, and collect all that the calibration looks at."""
        spec = self.manifest.prior
        heads = stack_heads(
            [query, *(text for one in shortlist for text in (*one.examples, *one.descriptors))]
        )
        sizes = np.array([len(one.examples) + len(one.descriptors) for one in shortlist])
        features = prior.features(heads, spec)
        similarities = features @ features.T
        weights, explained = prior.solve(similarities, sizes, spec)
        return Evidence(
            class_signals(weights, matcher, similarities, heads, sizes),
            query_signals(query.text, self._format.count_tokens(query), heads, explained),
        )

    def align(self, query: Encoding, example: Encoding) -> Alignment:
        """MGIMN's instance-level attention. A matcher that reads no tokens spreads it evenly."""
        tokens, (length, _) = self._format.tokens([query, example])
        keys = tokens[:, : self._key_width]
        scores = self._key_scale * keys[:length] @ keys[length:].T
        return align_words(self._reader.read(query.text), self._reader.read(example.text), scores)


def _verbatim_holders(query: Encoding, shortlist: Sequence[Candidate]) -> NDArray[np.bool_]:
    """The candidates that store the query's very text: its owner has already said where it belongs."""
    return np.array([any(example.text == query.text for example in one.examples) for one in shortlist])
