"""A model from labelled text: tune the encoder, meta-train the matcher, validate, calibrate."""

import hashlib
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Literal, Self

import torch
from pydantic import Field, JsonValue, PositiveFloat, field_validator, model_validator
from tokenizers.models import WordPiece

from intently_models.artifact.folder import find_model, write_manifest
from intently_models.artifact.hub import pin_encoder
from intently_models.artifact.manifest import Manifest, MatcherSpec, PriorSpec, Section, TaggerSpec
from intently_models.errors import ModelError
from intently_models.knowledge import Knowledge
from intently_models.network import Network
from intently_models.scoring.signals import SIGNALS
from intently_models.text.tags import N_TAG
from intently_models.training.calibrating import draw_samples, fit_calibration
from intently_models.training.distillation import Distillation, distil
from intently_models.training.domains import Domain, cap_examples, hold_out_classes, with_queries
from intently_models.training.emphasis import EMPHASIS_SIGNALS, Emphasis, emphasised
from intently_models.training.encoder_tuning import EncoderTuning, tune_encoder
from intently_models.training.exclusion import Exclusion
from intently_models.training.grammar import Grammar
from intently_models.training.lexicon import common_words
from intently_models.training.loop import Run
from intently_models.training.matcher_training import MatcherTraining, train_matcher
from intently_models.training.messages.contrasts import Contrasts
from intently_models.training.messages.frames import Frames
from intently_models.training.messages.tagged import TaggedMessages
from intently_models.training.simulation import ExportedModel, accuracy
from intently_models.training.state_cache import StateCache
from intently_models.training.tagger_training import TaggerTraining, train_tagger

CHECKPOINTS = "checkpoints"
# Settings that a stage's checkpoints do not depend on.
_AFTER_THE_MATCHER = {
    "trials",
    "threshold",
    "ignored_signals",
    "emphasis",
    "clear_margin",
    "subject_margin",
    "matcher_weight",
    "subject_weight",
}
_AFTER_THE_TAGGER = _AFTER_THE_MATCHER | {"matcher_options", "matcher_training", "shots"}
SERVING_MGIMN: dict[str, JsonValue] = {
    "width": 16,
    "key_width": 128,
    "similarity_features": True,
    "dropout": 0.0,
}


class Recipe(Section):
    name: str = "custom"
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    tuned_encoder: str | None = None
    """A built-in model or a folder whose encoder is taken as it is, in place of `encoder` and its tuning."""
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

    def weight_of(self, domain: Domain) -> float:
        return next((weight for glob, weight in self.file_weights.items() if fnmatch(domain.name, glob)), 1.0)


class Validation(Section):
    """Accuracy on the held-out classes, in the projects that the calibration is fitted on."""

    classes: int
    prior: float
    matcher: float
    together: float


def train(
    domains: Sequence[Domain],
    out: Path,
    recipe: Recipe,
    run: Run,
    knowledge: Knowledge | None = None,
    excluded: Iterable[str] = (),
) -> Validation:
    """Write a model folder. Called again after an interruption, it goes on from its last checkpoint.

    The networks see none of the `excluded` texts.
    """
    exclusion = Exclusion(excluded)
    domains = with_queries([exclusion.remove_from(domain) for domain in domains])
    domains = [replace(domain, weight=recipe.weight_of(domain)) for domain in domains]
    seen, unseen = hold_out_classes(domains, recipe.held_out_share, run.random("classes"))
    if not unseen:
        raise ModelError("Training needs a file with four or more classes of two or more examples each.")
    checkpoints = run.checkpoints or out / CHECKPOINTS
    sources = Grammar().sources, sorted(exclusion.keys)

    def resuming(*settings: object) -> Run:
        """A stage's checkpoints are of use only while all that led up to them is the same."""
        signature = hashlib.sha256(repr((seen, run.seed, sources, settings)).encode()).hexdigest()
        return replace(run, checkpoints=checkpoints / signature[:16])

    tuned = find_model(recipe.tuned_encoder) if recipe.tuned_encoder else None
    network = _start(recipe, tuned, run)
    network.knowledge = knowledge
    known = [knowledge.fingerprint()] if knowledge else []
    if tuned and recipe.distillation:
        teacher, student = Network.load(tuned).to(run.device), recipe.distillation
        distil(network, teacher, seen, student, resuming(teacher.manifest.name, student), exclusion)
        network.round_as_stored(recipe.update_rank)
    elif not tuned:
        tuning = recipe.encoder_tuning
        shared = tuning.model_dump(exclude={"keep", "rounds"})
        ridge = recipe.prior.sharpness, recipe.prior.ridge
        tune_encoder(
            network, seen, tuning, resuming(network.manifest.encoder.files, shared, ridge), exclusion
        )
        network.round_as_stored(recipe.update_rank)
        if recipe.mend_typos:  # only now, so that the encoder has learned to read the typos that get through
            network.correct_typos(common_words(seen))

    random = run.random("examples")
    seen, unseen = (
        [cap_examples(one, recipe.examples_per_class, random) for one in part] for part in (seen, unseen)
    )
    episodic, made_up = seen, []
    if network.tagger:
        frames = Frames(text for one in seen for intent in one.intents for text in intent.examples)
        known += frames.sources
        messages = TaggedMessages(frames, seen, recipe.tagger_training.foreign)
        settings = recipe.model_dump(exclude=_AFTER_THE_TAGGER)
        train_tagger(network, messages, recipe.tagger_training, resuming(settings, *known), exclusion)
        contrasts = Contrasts(frames, seen, list(network.reader.tokenizer.get_vocab()))
        bots = contrasts.for_training(recipe.matcher_training.made_up_bots, random)
        episodic = with_queries([exclusion.remove_from(domain) for domain in bots])
        bots = contrasts.for_calibration(run.random("calibrated bots"))
        made_up = with_queries([exclusion.remove_from(domain) for domain in bots])
    states_of = StateCache(network, episodic, run)
    network.matcher.start_from(states_of.sample_tokens())
    settings = recipe.model_dump(exclude=_AFTER_THE_MATCHER)
    train_matcher(network, episodic, states_of, recipe.matcher_training, resuming(settings, *known))
    del states_of
    network.save(out, recipe.update_rank, encoder_of=None if recipe.distillation else tuned)

    held = {domain.name: domain.intents for domain in unseen}
    whole = [replace(one, intents=[*one.intents, *held.get(one.name, [])]) for one in seen]
    samples = draw_samples(ExportedModel(network), whole + made_up, unseen + made_up, recipe.trials, run)
    weight = recipe.matcher_training.weight if recipe.matcher_weight is None else recipe.matcher_weight
    validation = Validation(
        classes=sum(map(len, held.values())),
        prior=accuracy(samples, [one.evidence.prior for one in samples]),
        matcher=accuracy(samples, [one.evidence.matcher for one in samples]),
        together=accuracy(samples, [one.evidence.scores(weight, recipe.subject_weight) for one in samples]),
    )
    record = {
        "recipe": recipe.model_dump(exclude={"encoder"}),
        "seed": run.seed,
        "excluded_texts": len(exclusion.keys),
        "validation": validation.model_dump(),
    }
    calibration = fit_calibration(
        samples, weight, ignored=recipe.ignored_signals, subject_weight=recipe.subject_weight
    )
    if recipe.emphasis:
        calibration = emphasised(calibration, samples, recipe.emphasis)
    manifest = network.manifest.model_copy(update={"calibration": calibration, "training": record})
    write_manifest(out, manifest)
    shutil.rmtree(out / CHECKPOINTS, ignore_errors=True)
    return validation


def _start(recipe: Recipe, tuned: Path | None, run: Run) -> Network:
    source = Network.load(tuned) if tuned else None
    if source:
        encoder, files = source.manifest.encoder, source.encoder_files
        if recipe.distillation:
            if encoder.layers:
                raise ModelError(f"{recipe.tuned_encoder} is distilled itself. Distil from its teacher.")
            encoder = encoder.model_copy(update={"layers": recipe.distillation.layers})
    elif recipe.distillation:
        raise ModelError("distillation needs a tuned_encoder, which is its teacher.")
    else:
        encoder, files = pin_encoder(recipe.encoder)
        encoder = encoder.model_copy(update={"latin_only": recipe.latin_only, "precision": recipe.precision})
    options = recipe.matcher_options
    if options is None:
        options = SERVING_MGIMN if recipe.matcher == "mgimn" else {}
    if recipe.tagger:
        if recipe.matcher != "mgimn":
            raise ModelError(f"A tagger needs the matcher mgimn, and {recipe.matcher} cannot read its tags.")
        options = options | {"tag_width": recipe.tagger.width + N_TAG}
    manifest = Manifest(
        name=recipe.name,
        encoder=encoder,
        matcher=MatcherSpec(
            name=recipe.matcher,
            options=options,
            shots=recipe.shots,
            clear_margin=recipe.clear_margin,
            subject_margin=recipe.subject_margin,
        ),
        tagger=recipe.tagger,
        prior=recipe.prior,
        threshold=recipe.threshold,
    )
    torch.manual_seed(run.seed)
    network = Network(manifest, files)
    if source and not recipe.distillation:
        network.encoder.load_state_dict(source.encoder.state_dict())
    if recipe.mend_typos and not isinstance(network.reader.tokenizer.model, WordPiece):
        raise ModelError("mend_typos needs an encoder whose tokens are word pieces, as BERT's are.")
    return network.to(run.device)
