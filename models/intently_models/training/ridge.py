"""The prior of `intently_models.prior`, on meaning alone, in torch so that a loss can use it."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from intently_models.manifest import PriorSpec


def prior_scores(queries: Tensor, support: Tensor, one_hot: Tensor, spec: PriorSpec) -> Tensor:
    if spec.centre_pull:
        centres = normalize(one_hot.T @ support, dim=-1)
        support = normalize(support + spec.centre_pull * one_hot @ centres, dim=-1)
    return _kernel(queries, support, spec) @ _inverse(support, spec) @ one_hot


def leave_one_out_scores(vectors: Tensor, one_hot: Tensor, spec: PriorSpec) -> Tensor:
    """Each text's prior from all the others, in closed form, which has no pull towards the centres."""
    inverse = _inverse(vectors, spec)
    return one_hot - inverse @ one_hot / inverse.diagonal()[:, None]


def _kernel(a: Tensor, b: Tensor, spec: PriorSpec) -> Tensor:
    return torch.exp(spec.sharpness * (a @ b.T - 1))


def _inverse(vectors: Tensor, spec: PriorSpec) -> Tensor:
    ridge = spec.ridge * torch.eye(len(vectors), device=vectors.device)
    inverse: Tensor = torch.linalg.inv(_kernel(vectors, vectors, spec) + ridge)
    return inverse
