"""First weights that make MGIMN and MLMAN a distance: how far tokens are from what they align with.

The sentence matchers start as a distance too. From random weights, a short training learns the training
classes' topics before it learns to compare.
"""

import torch
from torch import Tensor, nn

from intently_models.matchers import Matcher
from intently_models.matchers.mgimn import Mgimn
from intently_models.matchers.mlman import Mlman

NOISE = 0.1  # what is kept of the random weights
LEVEL_SHARES = {"instance": 1.0, "class": 2.0, "episode": 0.0}
SUPPORT_SHARE = 0.5  # of the support's distance to the query, beside the query's to the support
DIFFERENCE = 2  # the place of |a - b| in `compare`


@torch.no_grad()
def start_as_an_alignment_distance(matcher: Matcher) -> bool:
    """Whether this matcher has such a start. If so, all of it should learn slowly."""
    if not isinstance(matcher, Mgimn | Mlman):
        return False
    for parameter in matcher.parameters():
        if parameter is not matcher.log_scale:
            parameter.mul_(NOISE)
    if isinstance(matcher, Mgimn):
        _start_mgimn(matcher)
    else:
        _start_mlman(matcher)
    return True


def _start_mgimn(matcher: Mgimn) -> None:
    weight = matcher.get_parameter
    _pass_on(weight("key.weight"), 0)
    matcher.log_scale.add_(0.7)  # GELU halves the keys' products
    total = sum(LEVEL_SHARES[level] for level in matcher.fusions)
    for level in matcher.fusions:
        _pass_on(weight(f"fusions.{level}.fuse.1.weight"), DIFFERENCE)
        _pass_on(weight(f"fusions.{level}.merge.1.weight"), 0, 1.5 * LEVEL_SHARES[level] / total)
    # Pooled vectors are a maximum and then a mean, so the odd blocks are the means.
    if matcher.fusions:
        _pass_on(weight("comparison.1.weight"), 1)
        _pass_on(weight("comparison.1.weight"), 3, SUPPORT_SHARE)
    else:
        _pass_on(weight("comparison.1.weight"), 2 * DIFFERENCE + 1, 2.0)
    _pass_on(weight("prediction.0.1.weight"), 1)
    _subtract_the_mean(matcher.get_submodule("prediction.2.1"), 30.0)


def _start_mlman(matcher: Mlman) -> None:
    weight = matcher.get_parameter
    _pass_on(weight("fuse.1.weight"), DIFFERENCE)
    # Each direction passes on half of the features, small enough for tanh to be nearly straight.
    for half, direction in enumerate(("rightwards", "leftwards")):
        _pass_on(weight(f"{direction}.weight_ih_l0").chunk(4)[2], half, 0.3)
        enter, remember, _, leave = weight(f"{direction}.bias_ih_l0").chunk(4)
        enter += 3
        remember -= 3
        leave += 3
    _pass_on(weight("judge.1.weight"), 3)
    _pass_on(weight("judge.1.weight"), 1, SUPPORT_SHARE)
    _subtract_the_mean(matcher.get_submodule("judge.3"), 150.0)


def _pass_on(weight: Tensor, block: int, gain: float = 1.0) -> None:
    """Add one block of a layer's input, as wide as its output, to that output."""
    weight.split(len(weight), 1)[block].diagonal().add_(gain)


def _subtract_the_mean(layer: nn.Module, scale: float) -> None:
    weight = layer.get_parameter("weight")
    weight.sub_(scale / weight.shape[1])
    layer.get_parameter("bias").fill_(35.0)  # scores near zero, where bfloat16 tells them apart
