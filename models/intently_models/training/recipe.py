"""A model from labelled text: tune the encoder, meta-train the matcher, validate, calibrate."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import torch
from pydantic import JsonValue
from tokenizers.models import WordPiece

from intently_models.artifact.folder import find_model, read_manifest, write_manifest
from intently_models.artifact.hub import pin_encoder
from intently_models.artifact.manifest import (
    FORMAT_VERSION,
    DiscountSpec,
    Manifest,
    MatcherSpec,
    Section,
)
from intently_models.artifact.weights import share_weights
from intently_models.errors import ModelError
from intently_models.knowledge import Knowledge
from intently_models.network import Network
from intently_models.text.tags import N_TAG
from intently_models.training.calibrating import draw_samples, fit_calibration
from intently_models.training.distillation import distil
from intently_models.training.domains import Domain, cap_examples, hold_out_classes, with_queries
from intently_models.training.emphasis import emphasised
from intently_models.training.encoder_tuning import tune_encoder
from intently_models.training.exclusion import Exclusion
from intently_models.training.grammar import Grammar
from intently_models.training.lexicon import common_words
from intently_models.training.loop import Run
from intently_models.training.matcher_encoder_tuning import make_matcher_encoder
from intently_models.training.matcher_training import train_matcher
from intently_models.training.messages.contrasts import Contrasts
from intently_models.training.messages.frames import Frames
from intently_models.training.messages.tagged import TaggedMessages
from intently_models.training.settings import Recipe as Recipe
from intently_models.training.simulation import ExportedModel, accuracy
from intently_models.training.state_cache import StateCache
from intently_models.training.tagger_training import train_tagger

CHECKPOINTS = "checkpoints"
# Settings that a stage's checkpoints do not depend on.
_AFTER_THE_MATCHER = {
    "trials",
    "matcher_encoder",
    "discount",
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

    given = recipe.base or recipe.tuned_encoder
    tuned = find_model(given) if given else None
    network = _start(recipe, tuned, run)
    if not recipe.base:
        network.knowledge = knowledge
        _train_encoder(network, recipe, tuned, seen, resuming, exclusion)
    if recipe.matcher_encoder:
        prior = network.manifest.prior
        network.attach(make_matcher_encoder(recipe.matcher_encoder, seen, prior, resuming, exclusion))

    random = run.random("examples")
    seen, unseen = (
        [cap_examples(one, recipe.examples_per_class, random) for one in part] for part in (seen, unseen)
    )
    if not recipe.base:
        _train_heads(network, recipe, seen, resuming, exclusion, random)
    network.save(out, recipe.update_rank, encoder_of=None if recipe.distillation else tuned)

    made_up = []
    if network.tagger:
        bots = _contrasts(network, _frames(seen), seen).for_calibration(run.random("calibrated bots"))
        made_up = with_queries([exclusion.remove_from(domain) for domain in bots])
    held = {domain.name: domain.intents for domain in unseen}
    whole = [replace(one, intents=[*one.intents, *held.get(one.name, [])]) for one in seen]
    model = ExportedModel(network)
    samples = draw_samples(model, whole + made_up, unseen + made_up, recipe.trials, run)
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
    discount = (
        DiscountSpec(amount=recipe.discount, background=_background(model, whole))
        if recipe.discount
        else None
    )
    fitted = {"calibration": calibration, "discount": discount, "training": record}
    write_manifest(out, read_manifest(out).model_copy(update=fitted))
    if recipe.base:
        taken = recipe.base, recipe.matcher_encoder and recipe.matcher_encoder.tuned_encoder
        share_weights(out, [find_model(name) for name in taken if name])
    shutil.rmtree(out / CHECKPOINTS, ignore_errors=True)
    return validation


def _train_encoder(
    network: Network,
    recipe: Recipe,
    tuned: Path | None,
    seen: Sequence[Domain],
    resuming: Callable[..., Run],
    exclusion: Exclusion,
) -> None:
    if tuned and recipe.distillation:
        teacher, student = Network.load(tuned), recipe.distillation
        run = resuming(teacher.manifest.name, student)
        distil(network, teacher.to(run.device), seen, student, run, exclusion)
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


def _train_heads(
    network: Network,
    recipe: Recipe,
    seen: Sequence[Domain],
    resuming: Callable[..., Run],
    exclusion: Exclusion,
    random: Random,
) -> None:
    """The tagger, if there is one, and the matcher."""
    known = [network.knowledge.fingerprint()] if network.knowledge else []
    episodic = seen
    if network.tagger:
        frames = _frames(seen)
        known += frames.sources
        messages = TaggedMessages(frames, seen, recipe.tagger_training.foreign)
        settings = recipe.model_dump(exclude=_AFTER_THE_TAGGER)
        train_tagger(network, messages, recipe.tagger_training, resuming(settings, *known), exclusion)
        bots = _contrasts(network, frames, seen).for_training(recipe.matcher_training.made_up_bots, random)
        episodic = with_queries([exclusion.remove_from(domain) for domain in bots])
    run = resuming(recipe.model_dump(exclude=_AFTER_THE_MATCHER), *known)
    states_of = StateCache(network, episodic, run)
    network.matcher.start_from(states_of.sample_tokens())
    train_matcher(network, episodic, states_of, recipe.matcher_training, run)


def _frames(domains: Sequence[Domain]) -> Frames:
    return Frames(text for one in domains for intent in one.intents for text in intent.examples)


def _contrasts(network: Network, frames: Frames, domains: Sequence[Domain]) -> Contrasts:
    return Contrasts(frames, domains, list(network.reader.tokenizer.get_vocab()))


def _background(model: ExportedModel, domains: Sequence[Domain]) -> list[float]:
    mean = np.mean([model.centres(domain.intents).mean(0) for domain in domains], 0)
    return [round(float(one), 5) for one in mean / np.linalg.norm(mean)]


def _start(recipe: Recipe, tuned: Path | None, run: Run) -> Network:
    source = Network.load(tuned) if tuned else None
    if source and recipe.base:
        renewed = {"name": recipe.name, "threshold": recipe.threshold, "format_version": FORMAT_VERSION}
        source.manifest = source.manifest.model_copy(update=renewed | {"calibration": None, "discount": None})
        return source.to(run.device)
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
