"""The settings of meta-training, as a recipe file holds them."""

from fnmatch import fnmatch
from typing import Literal, Self

from pydantic import Field, JsonValue, PositiveFloat, field_validator, model_validator

from intently_models.artifact.manifest import (
    PriorSpec,
    Section,
    TaggerSpec,
)
from intently_models.scoring.signals import SIGNALS
from intently_models.training.distillation import Distillation
from intently_models.training.domains import Domain
from intently_models.training.emphasis import EMPHASIS_SIGNALS, Emphasis
from intently_models.training.encoder_tuning import EncoderTuning
from intently_models.training.matcher_encoder_tuning import MatcherEncoderRecipe
from intently_models.training.matcher_training import MatcherTraining
from intently_models.training.tagger_training import TaggerTraining


class Recipe(Section):
    name: str = "custom"
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    tuned_encoder: str | None = None
    """A built-in model or a folder whose encoder is taken as it is, in place of `encoder` and its tuning."""
    base: str | None = None
    """A model whose encoder, tagger and matcher are all taken as they are, with their settings."""
    distillation: Distillation | None = None
    """Makes a smaller encoder, with `tuned_encoder` as its teacher."""
    latin_only: bool = False
    mend_typos: bool = False
    """For English, with an encoder whose tokens are word pieces."""
    precision: Literal["int8", "fp32"] = "int8"
    update_rank: int | None = Field(None, ge=1)
    """Keep the encoder's change as factors of this rank, where it would be too large whole."""
    matcher: str = "mgimn"
    matcher_options: dict[str, JsonValue] | None = None
    matcher_encoder: MatcherEncoderRecipe | None = None
    shots: int = Field(3, ge=1, le=12)
    clear_margin: float | None = Field(None, gt=0)
    subject_margin: float | None = Field(None, gt=0)
    tagger: TaggerSpec | None = None
    """For long messages, refusals and several requests in one. It needs the matcher `mgimn`."""
    tagger_training: TaggerTraining = TaggerTraining()
    prior: PriorSpec = PriorSpec()
    encoder_tuning: EncoderTuning = EncoderTuning()
    matcher_training: MatcherTraining = MatcherTraining()
    matcher_weight: float | None = None
    """In serving, if not that of training. A matcher does less well on classes that it has not seen."""
    subject_weight: float | None = None
    examples_per_class: int = Field(30, ge=2)
    """The most that the matcher and the calibration use. The encoder is tuned on all."""
    held_out_share: float = Field(0.15, gt=0, le=0.5)
    trials: int = Field(3000, ge=100)
    ignored_signals: list[str] = Field(default_factory=list)
    """Which the calibration must do without, since what they say of the training data does not carry over."""
    emphasis: Emphasis | None = None
    discount: float | None = Field(None, gt=0, le=0.9)
    """Of confidence, in projects of one narrow field."""
    threshold: float = Field(0.5, ge=0, le=1)
    file_weights: dict[str, PositiveFloat] = Field(default_factory=dict)
    """How often the files that match a pattern such as `noisy_*` come up, against 1 for the others."""

    @field_validator("ignored_signals")
    @classmethod
    def _known_signals(cls, names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in SIGNALS]:
            raise ValueError(f"{unknown[0]!r} is no signal. The signals are {', '.join(SIGNALS)}")
        return names

    @model_validator(mode="after")
    def _emphasis_has_its_signals(self) -> Self:
        if self.emphasis and (lacking := [one for one in EMPHASIS_SIGNALS if one in self.ignored_signals]):
            raise ValueError(f"emphasis reads the signal {lacking[0]!r}, so it cannot be ignored")
        return self

    @model_validator(mode="after")
    def _base_stands_alone(self) -> Self:
        if self.base and (self.tuned_encoder or self.distillation):
            raise ValueError("base gives the encoder, so it cannot go with tuned_encoder or distillation")
        return self

    def weight_of(self, domain: Domain) -> float:
        return next((weight for glob, weight in self.file_weights.items() if fnmatch(domain.name, glob)), 1.0)
