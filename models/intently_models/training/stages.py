"""The stages that train a recipe's networks: the encoder, the tagger and the matcher."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch
from pydantic import JsonValue
from tokenizers.models import WordPiece

from intently_models.artifact.folder import find_model
from intently_models.artifact.hub import pin_encoder
from intently_models.artifact.manifest import Manifest, MatcherSpec
from intently_models.errors import ModelError
from intently_models.matchers.relation import SERVING_OPTIONS
from intently_models.network import Network
from intently_models.network.transformer import layers_of
from intently_models.training.bots import WrittenBot, read_bots
from intently_models.training.distillation import distil
from intently_models.training.domains import Domain, cap_examples, with_queries
from intently_models.training.encoder_tuning import tune_encoder
from intently_models.training.exclusion import Exclusion
from intently_models.training.lexicon import common_words
from intently_models.training.loop import Run
from intently_models.training.matcher_encoder_tuning import make_matcher_encoder
from intently_models.training.matcher_training import train_matcher
from intently_models.training.messages.contrasts import Contrasts
from intently_models.training.messages.frames import Frames
from intently_models.training.messages.tagged import TaggedMessages
from intently_models.training.settings import Recipe
from intently_models.training.state_cache import StateCache
from intently_models.training.tagger_training import train_tagger
from intently_models.training.teachers import Teacher

# Settings that a stage's checkpoints do not depend on.
_AFTER_THE_MATCHER = {
    *("matcher_encoder", "clear_margin", "matcher_weight"),
    *("trials", "head_from", "threshold", "out_of_scope_share"),
}
_AFTER_THE_TAGGER = _AFTER_THE_MATCHER | {"matcher_options", "matcher_training", "shots"}
MESSAGES_PER_BOT = 100
WRITTEN_WEIGHT = 0.7  # of a written bot in the matcher's episodes, against 1 for a training file
DEFAULT_OPTIONS: dict[str, dict[str, JsonValue]] = {
    "mgimn": {"width": 16, "key_width": 128, "similarity_features": True, "dropout": 0.0},
    "kgml": SERVING_OPTIONS,
    "relation": SERVING_OPTIONS,
}


@dataclass(frozen=True)
class Stages:
    recipe: Recipe
    domains: Sequence[Domain]
    exclusion: Exclusion
    run: Run
    checkpoints: Path

    @cached_property
    def frames(self) -> Frames:
        return Frames(
            text for domain in self.domains for intent in domain.intents for text in intent.examples
        )

    @cached_property
    def written(self) -> list[WrittenBot]:
        return read_bots("seen", self.exclusion, self.recipe.tagger_training.foreign > 0)

    @cached_property
    def held_out(self) -> list[WrittenBot]:
        return read_bots("held_out", self.exclusion, self.recipe.tagger_training.foreign > 0)

    def resuming(self, *settings: object) -> Run:
        """A stage's checkpoints are of use only while all that led up to them is the same."""
        sources = self.frames.grammar.sources, self.frames.sources, self.written, sorted(self.exclusion.keys)
        signature = hashlib.sha256(
            repr((self.domains, self.run.seed, sources, settings)).encode()
        ).hexdigest()
        return replace(self.run, checkpoints=self.checkpoints / signature[:16])

    def start(self) -> Network:
        """With the weights that the recipe takes from other models, and the rest at random."""
        recipe = self.recipe
        given = recipe.base or recipe.tuned_encoder
        source = Network.load(find_model(given)) if given else None
        serving = recipe.model_dump(include={"name", "threshold", "out_of_scope_share"})
        if source and recipe.base:
            source.manifest = source.manifest.model_copy(update=serving | {"head": None})
            return source.to(self.run.device)
        layers = recipe.distillation and recipe.distillation.layers
        if source:
            encoder, files = source.manifest.encoder, source.encoder_files
            if layers and encoder.layers:
                raise ModelError(f"{given} has only some of its layers already. Leave `layers` out.")
            encoder = encoder.model_copy(update={"layers": layers or encoder.layers})
        else:
            encoder, files = pin_encoder(recipe.encoder)
            encoder = encoder.model_copy(update=recipe.model_dump(include={"latin_only", "precision"}))
        torch.manual_seed(self.run.seed)
        parts = {
            "encoder": encoder,
            "matcher": self._matcher(),
            "tagger": recipe.tagger,
            "ridge": recipe.prior,
        }
        manifest = Manifest.model_validate(serving | parts)
        keeps_topics = bool(
            source and source.topics and source.manifest.middle_layer == manifest.middle_layer
        )
        network = Network(
            manifest.model_copy(update={"topics": keeps_topics or bool(recipe.distillation)}), files
        )
        if source:
            theirs = layers_of(source.encoder)
            theirs = torch.nn.ModuleList(theirs[number] for number in layers or range(len(theirs)))
            network.encoder.load_state_dict(source.encoder.state_dict(), strict=False)
            layers_of(network.encoder).load_state_dict(theirs.state_dict())
            network.topics = source.topics if keeps_topics else network.topics
        if recipe.mend_typos and not isinstance(network.reader.tokenizer.model, WordPiece):
            raise ModelError("mend_typos needs an encoder whose tokens are word pieces, as BERT's are.")
        return network.to(self.run.device)

    def train_encoder(self, network: Network) -> None:
        recipe = self.recipe
        if recipe.tuned_encoder and recipe.distillation:
            teachers = recipe.distillation.teachers or [Teacher(model=recipe.tuned_encoder)]
            distillation = recipe.distillation.model_copy(update={"teachers": teachers})
            distil(
                network, self.domains, self.written, self.frames, distillation, self.resuming, self.exclusion
            )
            network.round_as_stored(recipe.update_rank)
        elif not recipe.tuned_encoder:
            tuning = recipe.encoder_tuning
            shared = tuning.model_dump(exclude={"keep", "rounds"})
            run = self.resuming(network.manifest.encoder.files, shared, recipe.prior)
            tune_encoder(network, self.domains, tuning, run, self.exclusion)
            network.round_as_stored(recipe.update_rank)
            if (
                recipe.mend_typos
            ):  # only now, so that the encoder has learned to read the typos that get through
                network.correct_typos(common_words(self.domains))

    def train_matcher_encoder(self, network: Network) -> None:
        if own := self.recipe.matcher_encoder:
            ridge = network.manifest.ridge
            network.attach(make_matcher_encoder(own, self.domains, ridge, self.resuming, self.exclusion))

    def train_tagger(self, network: Network) -> None:
        if network.tagger:
            training = self.recipe.tagger_training
            run = self.resuming(self.recipe.model_dump(exclude=_AFTER_THE_TAGGER))
            bots = self.frames.grammar.bots(1 + training.messages // MESSAGES_PER_BOT, run.random("bots"))
            messages = TaggedMessages(self.frames, self.domains, bots, self.written, training.foreign)
            train_tagger(network, messages, training, run, self.exclusion)

    def train_matcher(self, network: Network) -> None:
        recipe, random = self.recipe, self.run.random("examples")
        written = (
            [replace(bot.domain, weight=WRITTEN_WEIGHT) for bot in self.written] if network.tagger else []
        )
        domains = [cap_examples(one, recipe.examples_per_class, random) for one in [*self.domains, *written]]
        if network.tagger:
            contrasts = Contrasts(self.frames, domains, list(network.reader.tokenizer.get_vocab()))
            bots = contrasts.for_training(recipe.matcher_training.made_up_bots, random)
            domains = with_queries([self.exclusion.remove_from(domain) for domain in bots])
        known = network.knowledge and network.knowledge.fingerprint()
        run = self.resuming(recipe.model_dump(exclude=_AFTER_THE_MATCHER), known)
        states_of = StateCache(network, domains, run)
        network.matcher.start_from(states_of.sample_tokens())
        train_matcher(network, domains, states_of, recipe.matcher_training, run)

    def _matcher(self) -> MatcherSpec:
        recipe = self.recipe
        options = recipe.matcher_options
        if options is None:
            options = DEFAULT_OPTIONS.get(recipe.matcher, {})
        if recipe.tagger:
            if recipe.matcher != "mgimn":
                raise ModelError(
                    f"A tagger needs the matcher mgimn, and {recipe.matcher} cannot read its tags."
                )
            options = options | {"tag_width": recipe.tagger.width + recipe.tagger.tags}
        return MatcherSpec(
            name=recipe.matcher,
            options=options,
            shots=recipe.shots,
            weight=recipe.matcher_training.weight if recipe.matcher_weight is None else recipe.matcher_weight,
            clear_margin=recipe.clear_margin,
        )
