"""The settings of meta-training, as a recipe file holds them."""

from fnmatch import fnmatch
from typing import Literal, Self

from pydantic import Field, JsonValue, PositiveFloat, model_validator

from intently_models.artifact.manifest import RidgeSpec, Section, TaggerSpec
from intently_models.training.distillation import Distillation
from intently_models.training.domains import Domain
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
    """Teaches `tuned_encoder`, or some of its layers, what other encoders know."""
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
    tagger: TaggerSpec | None = None
    """For long messages, negations and several requests in one. It needs the matcher `mgimn`."""
    tagger_training: TaggerTraining = TaggerTraining()
    prior: RidgeSpec = RidgeSpec()
    encoder_tuning: EncoderTuning = EncoderTuning()
    matcher_training: MatcherTraining = MatcherTraining()
    matcher_weight: float | None = None
    """In serving, if not that of training. A matcher does less well on classes that it has not seen."""
    examples_per_class: int = Field(30, ge=2)
    """The most that the matcher and the head use. The encoder is tuned on all."""
    held_out_share: float = Field(0.15, gt=0, le=0.5)
    trials: int = Field(3000, ge=100)
    """Made-up queries that the head is fitted on."""
    head_from: str | None = "fast"
    """The model whose head that fit starts from. A head from scratch needs some 50,000 trials."""
    threshold: float = Field(0.5, ge=0, le=1)
    out_of_scope_share: float = Field(0.2, ge=0, le=0.9)
    file_weights: dict[str, PositiveFloat] = Field(default_factory=dict)
    """How often the files that match a pattern such as `noisy_*` come up, against 1 for the others."""

    @model_validator(mode="after")
    def _one_source_of_the_encoder(self) -> Self:
        if self.base and (self.tuned_encoder or self.distillation):
            raise ValueError("base gives the encoder, so it cannot go with tuned_encoder or distillation")
        if self.distillation and not self.tuned_encoder:
            raise ValueError("distillation needs a tuned_encoder, which the student starts from")
        return self

    def weight_of(self, domain: Domain) -> float:
        return next((weight for glob, weight in self.file_weights.items() if fnmatch(domain.name, glob)), 1.0)
