"""The matcher's own encoder, in PyTorch."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor, nn, stack

from intently_models.artifact import weight_updates
from intently_models.artifact.manifest import MatcherEncoderSpec
from intently_models.network.transformer import encode, load_pretrained
from intently_models.text.tokenization import TextReader


class MatcherEncoder(nn.Module):
    """It keeps its update as stored, so that saving it again rounds nothing."""

    def __init__(self, spec: MatcherEncoderSpec, files: Path, update: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.spec, self.files, self.update = spec, files, update
        self.encoder, self.tokenizer = load_pretrained(files, spec.layers)
        self.encoder.load_state_dict(weight_updates.restore(update, self.encoder.state_dict()))
        self.reader = TextReader(self.tokenizer, spec, spec.max_tokens)
        self.dimension: int = self.encoder.config.hidden_size
        self.eval()

    def vectors(self, texts: Sequence[str]) -> Tensor:
        states = encode(self.encoder, [self.reader.read(text) for text in texts])
        return nn.functional.normalize(stack([text.mean(0) for text in states]), dim=-1)

    def record_tuning(self) -> None:
        """Take the parameters that are being trained into `update`."""
        tuned = {name: one.detach() for name, one in self.encoder.named_parameters() if one.requires_grad}
        kept = {key: value for key, value in self.update.items() if key.partition(":")[0] not in tuned}
        pretrained = load_pretrained(self.files, self.spec.layers)[0].state_dict()
        self.update = kept | weight_updates.compress(tuned, pretrained)
