"""An encoder and a matcher in PyTorch, and their way into and out of a model folder."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from safetensors.torch import load_file, save
from torch import Tensor, from_numpy, nn

from intently_models.artifact import weight_updates
from intently_models.artifact.folder import BUNDLED_ENCODER, WEIGHTS, read_manifest, write_manifest
from intently_models.artifact.hub import locate_encoder
from intently_models.artifact.manifest import Manifest, MatcherSpec
from intently_models.errors import ModelError
from intently_models.knowledge import Knowledge, load_knowledge, save_knowledge
from intently_models.matchers import MATCHERS, Matcher
from intently_models.network.transformer import States, encode, load_pretrained
from intently_models.text.tokenization import TextReader


class Network(nn.Module):
    def __init__(self, manifest: Manifest, encoder_files: Path) -> None:
        """The encoder as it was pretrained, and a matcher at random."""
        super().__init__()
        self.manifest = manifest
        self.encoder_files = encoder_files
        self.encoder, tokenizer = load_pretrained(encoder_files)
        self.reader = TextReader(tokenizer, manifest.encoder, manifest.matcher.max_tokens)
        self.dimension: int = self.encoder.config.hidden_size
        self.matcher = _build_matcher(manifest.matcher, self.dimension)
        self.knowledge: Knowledge | None = None
        self.eval()

    @classmethod
    def load(cls, folder: Path, encoder_dir: Path | None = None) -> Self:
        manifest = read_manifest(folder)
        network = cls(manifest, locate_encoder(manifest.encoder, folder, encoder_dir))
        weights = load_file(folder / WEIGHTS)
        trained = weight_updates.restore(_under("encoder.", weights), network.encoder.state_dict())
        network.encoder.load_state_dict(trained)
        try:
            network.matcher.load_state_dict(_under("matcher.", weights))
        except RuntimeError as error:
            raise ModelError(f"The model's weights do not fit its matcher. {error}") from error
        network.knowledge = load_knowledge(folder, network.matcher.knowledge_width)
        return network

    def save(self, folder: Path, update_rank: int | None = None) -> None:
        """Of the encoder, only its change from the pretrained weights is written."""
        pretrained, _ = load_pretrained(self.encoder_files)
        update = weight_updates.compress(self.encoder.state_dict(), pretrained.state_dict(), update_rank)
        weights = {f"encoder.{name}": tensor for name, tensor in update.items()}
        weights |= {f"matcher.{name}": tensor.cpu() for name, tensor in self.matcher.state_dict().items()}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / WEIGHTS).write_bytes(save({name: tensor.contiguous() for name, tensor in weights.items()}))
        if self.manifest.encoder.revision is None:
            (folder / BUNDLED_ENCODER).mkdir(exist_ok=True)
            for name in self.manifest.encoder.files:
                shutil.copyfile(self.encoder_files / name, folder / BUNDLED_ENCODER / name)
        save_knowledge(self.knowledge, folder)
        write_manifest(folder, self.manifest)

    def knowledge_of(self, texts: Sequence[str]) -> Tensor | None:
        return from_numpy(self.knowledge.embed(texts)) if self.knowledge else None

    def round_as_stored(self, update_rank: int | None = None) -> None:
        pretrained = load_pretrained(self.encoder_files)[0].state_dict()
        update = weight_updates.compress(self.encoder.state_dict(), pretrained, update_rank)
        self.encoder.load_state_dict(weight_updates.restore(update, pretrained))

    def correct_typos(self, common_words: str) -> None:
        spec = self.manifest.encoder.model_copy(update={"common_words": common_words})
        self.manifest = self.manifest.model_copy(update={"encoder": spec})
        self.reader = TextReader(self.reader.tokenizer, spec, self.manifest.matcher.max_tokens)

    def encode(self, texts: Sequence[str]) -> States:
        return encode(self.encoder, [self.reader.read(text) for text in texts])


def _build_matcher(spec: MatcherSpec, hidden_size: int) -> Matcher:
    if spec.name not in MATCHERS:
        raise ModelError(f"There is no matcher {spec.name!r}. The matchers are {', '.join(MATCHERS)}.")
    try:
        return MATCHERS[spec.name](hidden_size, **spec.options)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ModelError(f"The options of the matcher {spec.name!r} are wrong: {error}") from error


def _under(prefix: str, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in weights.items() if name.startswith(prefix)}
