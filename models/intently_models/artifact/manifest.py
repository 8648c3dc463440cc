"""The settings of a model folder, as `model.json` holds them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

# Formats 2 to 4 added the fields with `exclude_if`. They are left out where unused, so that a model keeps
# its format when it is retrained or exported, and a replica of an earlier release can still load it.
FORMAT_VERSION = 4

EncoderFile = Literal[
    "config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
]
WeightPart = Literal["encoder", "tagger", "matcher", "matcher_encoder"]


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
    layers: list[Annotated[int, Field(ge=0)]] | None = Field(
        None, min_length=1, max_length=64, exclude_if=lambda layers: layers is None
    )
    """The pretrained layers that it keeps, by their numbers from 0. By default all."""
    common_words: str = Field("", max_length=500_000, exclude_if=lambda words: not words)
    """With spaces between them, the most frequent first. If there are any, typos are corrected."""


class MatcherEncoderSpec(EncoderSpec):
    margin: float = Field(gt=0)
    """It reads a query only where the prior leads by less."""
    share: float = Field(gt=0, le=1)
    """Of its scores in a class's. The prior has the rest."""
    negation_weight: float = Field(0.0, ge=0, le=1000)
    """For English: the log odds of a refusal, for each unit of cosine that a query's negation costs it."""


class MatcherSpec(Section):
    name: str
    options: dict[str, JsonValue] = {}
    max_tokens: int = Field(32, ge=1, le=512)
    shots: int = Field(3, ge=1, le=12, exclude_if=lambda shots: shots == 3)
    """How many of a class's nearest examples it reads. Its cost is quadratic in them."""
    clear_margin: float | None = Field(None, gt=0, exclude_if=lambda margin: margin is None)
    """It is skipped where the leading prior is so far ahead, unless the query may be a refusal."""
    subject_margin: float | None = Field(None, gt=0, exclude_if=lambda margin: margin is None)
    """Takes its place among classes of subjects, as the calibration's `subject_weight` does."""


class TaggerSpec(Section):
    encoder_layer: int = Field(3, ge=0)
    """It reads this layer's states beside the last one's, which have lost much of the wording."""
    width: int = Field(96, ge=4, le=1024, multiple_of=4)
    layers: int = Field(1, ge=1, le=8)


class PriorSpec(Section):
    sharpness: float = Field(2.0, gt=0, le=50)
    ridge: float = Field(0.1, ge=1e-3)
    spelling_weight: float = Field(0.12, ge=0, le=1)
    centre_pull: float = Field(0.0, ge=0, le=10, exclude_if=lambda pull: not pull)


class Layer(Section):
    weight: list[list[float]]
    bias: list[float]


class CalibrationSpec(Section):
    matcher_weight: float
    """A class's score is its prior plus this times the matcher's score."""
    subject_weight: float | None = Field(None, exclude_if=lambda weight: weight is None)
    """Takes its place as far as the classes' examples are unlike one another, as those of a subject are."""
    signals: list[str] | None = Field(None, exclude_if=lambda names: names is None)
    """What the hidden layer reads, in order. Formats 1 and 2 name none, and read `ORIGINAL_SIGNALS`."""
    hidden: Layer
    output: Layer


class DiscountSpec(Section):
    amount: float = Field(gt=0, le=0.9)
    """The share of its lead over the threshold that a confidence of 0.95 loses in a narrow field."""
    background: list[float] = Field(min_length=1)
    """The direction that the vectors of all fields share, which so says nothing of how narrow one is."""


class Manifest(Section):
    format_version: int = FORMAT_VERSION
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=64)
    encoder: EncoderSpec
    matcher: MatcherSpec
    matcher_encoder: MatcherEncoderSpec | None = Field(None, exclude_if=lambda spec: spec is None)
    """The matcher's own. If it has no revision, its files lie under `matcher_encoder/`."""
    tagger: TaggerSpec | None = Field(None, exclude_if=lambda spec: spec is None)
    """Without one, a text is read as one request, as far as the encoder's `max_tokens`."""
    prior: PriorSpec = PriorSpec()
    calibration: CalibrationSpec | None = None
    """Absent only while the model is being trained."""
    discount: DiscountSpec | None = Field(None, exclude_if=lambda spec: spec is None)
    threshold: float = Field(0.5, ge=0, le=1)
    shared_weights: dict[WeightPart, str] = Field({}, exclude_if=lambda parts: not parts)
    """For each part that the folder leaves out, the id of the built-in model that holds it."""
    training: dict[str, JsonValue] = {}
    """A record of how the model was made. Nothing reads it."""
