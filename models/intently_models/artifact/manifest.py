"""The settings of a model folder, as `model.json` holds them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from intently_models.tags import N_TAG

FORMAT_VERSION = 7

EncoderFile = Literal[
    "config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
]
WeightPart = Literal["encoder", "topics", "tagger", "matcher", "matcher_encoder"]
HEADS: tuple[WeightPart, ...] = ("matcher", "tagger", "topics")  # which read the encoder's states


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class EncoderSpec(Section):
    name: str = Field(pattern=r"^[\w.-]+(/[\w.-]+)?$", max_length=200)
    revision: str | None = Field(None, pattern=r"^[0-9a-f]{40}$")
    """The model hub's commit. Without one, the files lie in the model folder, under `encoder/`."""
    files: dict[EncoderFile, Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]] = Field(min_length=2)
    """Each file's SHA-256."""
    latin_only: bool = False
    """The encoder's vectors mean nothing for text in other scripts, though it has tokens for some."""
    max_tokens: int = Field(128, ge=8, le=512)
    precision: Literal["int8", "fp32"] = "int8"
    layers: list[Annotated[int, Field(ge=0)]] | None = Field(None, min_length=1, max_length=64)
    """The pretrained layers that it keeps, by their numbers from 0. By default all."""
    common_words: str = Field("", max_length=500_000)
    """With spaces between them, the most frequent first. If there are any, typos are corrected."""


class MatcherEncoderSpec(EncoderSpec):
    """The matcher's own encoder, which reads the close calls."""

    margin: float = Field(0.13, gt=0)
    """It reads a text only where the ridge's best class leads by less."""
    share: float = Field(0.5, gt=0, le=1)
    """Of its cosine in that of two texts. The first encoder has the rest."""


class MatcherSpec(Section):
    name: str
    options: dict[str, JsonValue] = {}
    max_tokens: int = Field(32, ge=1, le=512)
    shots: int = Field(3, ge=1, le=12)
    """How many of a class's nearest examples it reads. Its cost is quadratic in them."""
    weight: float = 0.03
    """A class's score is the ridge's plus this times the matcher's."""
    clear_margin: float | None = Field(None, gt=0)
    """It is skipped where the ridge's best class is so far ahead, unless the text may be a negation."""


class TaggerSpec(Section):
    encoder_layer: int = Field(3, ge=0)
    """It reads this layer's states beside the last one's, which have lost much of the wording."""
    width: int = Field(96, ge=4, le=1024, multiple_of=4)
    layers: int = Field(1, ge=1, le=8)
    tags: int = Field(N_TAG, ge=1, le=N_TAG)
    """It gives the first so many."""


class RidgeSpec(Section):
    """The kernel ridge regression. The last four fields are defaults, which a project's examples move."""

    sharpness: float = Field(3.0, gt=0, le=50)
    ridge: float = Field(0.15, ge=1e-3)
    spelling_weight: float = Field(0.1, gt=0, lt=1)
    """The share of the kernel that is TF-IDF of character n-grams."""
    second_weight: float = Field(0.12, gt=0, lt=1)
    """The share of a cosine that is the second vector's."""
    name_weight: float = Field(0.3, ge=0, le=4)
    """How far a text's cosine with a class's name adds to its score."""
    scale: float = Field(12.0, gt=0)
    """How sharply the scores become probabilities."""


class HeadSpec(Section):
    features: list[str]
    """What it reads, in order."""
    weights: dict[str, list[list[float]]]


class Manifest(Section):
    format_version: int = FORMAT_VERSION
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=64)
    encoder: EncoderSpec
    topics: bool = False
    """Whether it has a projection of the encoder's states to a second vector, which keeps a text's topic."""
    matcher_encoder: MatcherEncoderSpec | None = None
    """If it has no revision, its files lie under `matcher_encoder/`."""
    matcher: MatcherSpec
    tagger: TaggerSpec | None = None
    """Without one, every token counts as part of a plain request."""
    ridge: RidgeSpec = RidgeSpec()
    head: HeadSpec | None = None
    """Absent only while the model is being trained."""
    threshold: float = Field(0.5, ge=0, le=1)
    out_of_scope_share: float = Field(0.1, ge=0, le=0.9)
    """What it assumes of a project that does not say."""
    training: dict[str, JsonValue] = {}
    """A record of how the model was made. Nothing reads it."""

    @property
    def middle_layer(self) -> int:
        """The tagger and the projection read its states beside the last layer's."""
        return self.tagger.encoder_layer if self.tagger else 0
