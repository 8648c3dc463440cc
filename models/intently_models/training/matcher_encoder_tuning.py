"""The matcher's own encoder. Pretrained otherwise than the first, it errs on other queries."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import Literal

import torch
from pydantic import Field

from intently_models.artifact.folder import find_model
from intently_models.artifact.hub import pin_encoder
from intently_models.artifact.manifest import Manifest, MatcherEncoderSpec, MatcherSpec, RidgeSpec, Section
from intently_models.errors import ModelError
from intently_models.network import Network
from intently_models.network.matcher_encoder import MatcherEncoder
from intently_models.training.domains import Domain
from intently_models.training.encoder_tuning import EncoderTuning, tune_encoder
from intently_models.training.loop import Run


class MatcherEncoderRecipe(Section):
    encoder: str = "intfloat/e5-small-v2"
    tuned_encoder: str | None = None
    """A model whose matcher's encoder is taken as it is, in place of `encoder` and its tuning."""
    tuning: EncoderTuning = EncoderTuning()
    update_rank: int | None = Field(None, ge=1)
    precision: Literal["int8", "fp32"] = "int8"
    max_tokens: int = Field(128, ge=8, le=512)
    margin: float = Field(0.13, gt=0)
    share: float = Field(0.5, gt=0, le=1)


def make_matcher_encoder(
    recipe: MatcherEncoderRecipe,
    domains: Sequence[Domain],
    ridge: RidgeSpec,
    resuming: Callable[..., Run],
    excluded: Container[str],
) -> MatcherEncoder:
    """`resuming` gives the run whose checkpoints belong to some settings."""
    serving = recipe.model_dump(include={"precision", "max_tokens", "margin", "share"})
    if recipe.tuned_encoder:
        source = Network.load(find_model(recipe.tuned_encoder)).matcher_encoder
        if source is None:
            raise ModelError(f"The matcher of {recipe.tuned_encoder} has no encoder of its own to take.")
        return MatcherEncoder(source.spec.model_copy(update=serving), source.files, source.update)
    spec, files = pin_encoder(recipe.encoder)
    run = resuming("matcher encoder", spec.files, recipe.tuning.model_dump(exclude={"keep", "rounds"}), ridge)
    manifest = Manifest(name="tuning", encoder=spec, matcher=MatcherSpec(name="proto"), ridge=ridge)
    network = Network(manifest, files).to(run.device)
    _centre(network, [intent.examples[0] for domain in domains for intent in domain.intents])
    named = replace(run, progress=lambda stage, done, steps: run.progress(f"matcher {stage}", done, steps))
    tune_encoder(network, domains, recipe.tuning, named, excluded)
    own = MatcherEncoderSpec.model_validate(spec.model_dump() | serving)
    return MatcherEncoder(own, files, network.encoder_update(recipe.update_rank))


@torch.no_grad()
def _centre(network: Network, texts: Sequence[str]) -> None:
    """Some encoders give any two texts a cosine above 0.7. The last bias takes out what they share."""
    states = network.token_states([network.reader.read(text) for text in texts])
    *_, last = (one for one in network.encoder.modules() if isinstance(one, torch.nn.LayerNorm))
    last.bias.sub_(torch.stack([text.mean(0) for text in states]).mean(0)[: network.dimension])
