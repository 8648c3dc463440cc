"""An encoder and a matcher in PyTorch, and their way into and out of a model folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from torch import Tensor, cat, from_numpy, nn, stack, tensor

from intently_models.artifact import weight_updates
from intently_models.artifact.folder import read_manifest, write_manifest
from intently_models.artifact.hub import bundle_encoder, locate_encoder
from intently_models.artifact.manifest import Manifest, MatcherSpec, WeightPart
from intently_models.artifact.weights import read_weights, write_weights
from intently_models.errors import ModelError
from intently_models.knowledge import Knowledge, load_knowledge, save_knowledge
from intently_models.matchers import MATCHERS, Matcher
from intently_models.network.matcher_encoder import MatcherEncoder
from intently_models.network.tagger import Tagger
from intently_models.network.transformer import States, encode, load_pretrained
from intently_models.packing import pack_ids
from intently_models.text.tokenization import TextReader, TokenizedText


class Network(nn.Module):
    def __init__(self, manifest: Manifest, encoder_files: Path) -> None:
        """The encoder as it was pretrained, and a matcher at random."""
        super().__init__()
        self.manifest = manifest
        self.encoder_files = encoder_files
        self.encoder, tokenizer = load_pretrained(encoder_files, manifest.encoder.layers)
        self.reader = TextReader(tokenizer, manifest.encoder, manifest.matcher.max_tokens)
        self.dimension: int = self.encoder.config.hidden_size
        self.matcher = _build_matcher(manifest.matcher, self.dimension)
        self.tagger = Tagger(self.dimension, manifest.tagger) if manifest.tagger else None
        self.topics = nn.Linear(2 * self.dimension, self.dimension) if manifest.topics else None
        self.matcher_encoder: MatcherEncoder | None = None
        self.knowledge: Knowledge | None = None
        self.eval()

    @classmethod
    def load(cls, folder: Path, encoder_dir: Path | None = None) -> Self:
        manifest = read_manifest(folder)
        network = cls(manifest, locate_encoder(manifest.encoder, folder, encoder_dir))
        weights = read_weights(folder)
        trained = weight_updates.restore(weights["encoder"], network.encoder.state_dict())
        network.encoder.load_state_dict(trained)
        try:
            for name, head in network.heads().items():
                head.load_state_dict(weights[name])
        except RuntimeError as error:
            raise ModelError(f"The model's weights do not fit its matcher or tagger. {error}") from error
        if spec := manifest.matcher_encoder:
            files = locate_encoder(spec, folder, encoder_dir)
            network.attach(MatcherEncoder(spec, files, weights["matcher_encoder"]))
        network.knowledge = load_knowledge(folder, network.matcher.knowledge_width)
        return network

    def save(self, folder: Path, update_rank: int | None = None, encoder_of: Path | None = None) -> None:
        """Of the encoder, only its change from the pretrained weights is written.

        `encoder_of` is a model folder that has the same encoder, whose change is copied unrounded.
        """
        update = read_weights(encoder_of)["encoder"] if encoder_of else self.encoder_update(update_rank)
        weights = {part: head.state_dict() for part, head in self.heads().items()}
        folder.mkdir(parents=True, exist_ok=True)
        bundle_encoder(self.manifest.encoder, self.encoder_files, folder)
        if own := self.matcher_encoder:
            weights["matcher_encoder"] = dict(own.update)
            bundle_encoder(own.spec, own.files, folder)
        write_weights(folder, {"encoder": update, **weights})
        save_knowledge(self.knowledge, folder)
        write_manifest(folder, self.manifest)

    def attach(self, matcher_encoder: MatcherEncoder) -> None:
        self.matcher_encoder = matcher_encoder
        self.manifest = self.manifest.model_copy(update={"matcher_encoder": matcher_encoder.spec})

    def encoder_update(self, rank: int | None = None) -> dict[str, Tensor]:
        return weight_updates.compress(self.encoder.state_dict(), self._pretrained(), rank)

    def heads(self) -> dict[WeightPart, nn.Module]:
        parts: dict[WeightPart, nn.Module | None]
        parts = {"matcher": self.matcher, "tagger": self.tagger, "topics": self.topics}
        return {name: part for name, part in parts.items() if part}

    def knowledge_of(self, texts: Sequence[str]) -> Tensor | None:
        return from_numpy(self.knowledge.embed(texts)) if self.knowledge else None

    def round_as_stored(self, update_rank: int | None = None) -> None:
        pretrained = self._pretrained()
        update = weight_updates.compress(self.encoder.state_dict(), pretrained, update_rank)
        self.encoder.load_state_dict(weight_updates.restore(update, pretrained))

    def correct_typos(self, common_words: str) -> None:
        spec = self.manifest.encoder.model_copy(update={"common_words": common_words})
        self.manifest = self.manifest.model_copy(update={"encoder": spec})
        self.reader = TextReader(self.reader.tokenizer, spec, self.manifest.matcher.max_tokens)

    def encode(self, texts: Sequence[str]) -> States:
        tokenized_texts = [self.reader.read(text) for text in texts]
        states = self.token_states(tokenized_texts)
        last = tokens = [text[:, : self.dimension] for text in states]
        if self.tagger:
            ids = tensor([token for one in tokenized_texts for token in one.tokens.ids])
            words = self.encoder.get_input_embeddings()(ids.to(states[0].device))
            tokens = list(for_matcher(cat(last), *self.tag(states), words).split(list(map(len, states))))
        return States(
            tokens=[text[tokenized.content] for text, tokenized in zip(tokens, tokenized_texts, strict=True)],
            cls=stack([text[0] for text in last]),
            mean=stack([text.mean(0) for text in last]),
        )

    def vectors(self, texts: Sequence[str]) -> Tensor:
        """As `encode(texts).vectors`, without the work for the matcher."""
        states = encode(self.encoder, [self.reader.read(text) for text in texts])
        return nn.functional.normalize(stack([text.mean(0) for text in states]), dim=-1)

    def token_states(self, tokenized_texts: Sequence[TokenizedText]) -> list[Tensor]:
        """For each text, [all its tokens, 2 * hidden_size]: the last layer's, then the middle one's."""
        return encode(self.encoder, tokenized_texts, self.manifest.middle_layer)

    def both_vectors(self, states: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """From `token_states`. Without a projection for topics, the second is the first."""
        means = stack([text.mean(0) for text in states])
        first = means[:, : self.dimension]
        second = self.topics(means).float() if self.topics else first
        return nn.functional.normalize(first, dim=-1), nn.functional.normalize(second, dim=-1)

    def tag(self, states: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The tagger's states and logits, with the texts' tokens end to end."""
        assert self.tagger
        packing = pack_ids([range(len(text)) for text in states], max(map(len, states)))
        tables = (from_numpy(table).to(states[0].device) for table in packing[2:])
        tagged: tuple[Tensor, Tensor] = self.tagger(cat(list(states)).float(), *tables)
        return tagged

    def _pretrained(self) -> dict[str, Tensor]:
        return dict(load_pretrained(self.encoder_files, self.manifest.encoder.layers)[0].state_dict())


def for_matcher(states: Tensor, tagger_states: Tensor, logits: Tensor, words: Tensor) -> Tensor:
    """What the matcher of a model with a tagger reads of each token."""
    return cat([states, tagger_states, logits.sigmoid(), words], -1)


def _build_matcher(spec: MatcherSpec, hidden_size: int) -> Matcher:
    if spec.name not in MATCHERS:
        raise ModelError(f"There is no matcher {spec.name!r}. The matchers are {', '.join(MATCHERS)}.")
    try:
        return MATCHERS[spec.name](hidden_size, **spec.options)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ModelError(f"The options of the matcher {spec.name!r} are wrong: {error}") from error
