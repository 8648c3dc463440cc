"""The one interface between a model and the library that runs its networks."""

from typing import NamedTuple, Protocol

from intently_models.arrays import Floats
from intently_models.packing import Packing, SupportLayout


class EncoderOutput(NamedTuple):
    means: Floats  # [n_text, dimension]
    seconds: Floats  # [n_text, dimension]: their projection for topics, or the same again
    sentences: Floats  # [n_text, sentence_width]
    tokens: Floats  # [n_token, token_width], packed as the input was
    tags: Floats  # [n_token, N_TAG]


class MatcherInput(NamedTuple):
    """One query, and the texts of its shortlist class by class."""

    query_tokens: Floats  # [length, token_width]
    query_sentence: Floats  # [sentence_width]
    cosines: Floats  # [n_text]
    tokens: Floats  # [n_token, token_width], packed
    sentences: Floats  # [n_text, sentence_width]
    is_descriptor: Floats  # [n_text]
    knowledge: Floats  # [knowledge_width]


class Backend(Protocol):
    """Must be safe to share between threads, and give a text the same result in any batch."""

    def encode(self, texts: Packing) -> EncoderOutput: ...

    def encode_for_matcher(self, texts: Packing) -> Floats:
        """[n_text, its dimension]: the mean states of the matcher's own encoder, if the model has one."""
        ...

    def match(self, inputs: MatcherInput, layout: SupportLayout) -> Floats:
        """[n_way, 1 or 2], as `Matcher.outputs`."""
        ...
