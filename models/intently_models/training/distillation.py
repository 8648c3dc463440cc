"""Teaching one encoder what several know.

Its mean state learns the teachers' similarities, which tell requests apart. Tuning for that costs topics,
so a projection of its states learns the vectors of the encoder as it was pretrained. A tagger learns with it.
The written bots' labels may teach what the teachers miss, such as indirect wordings.
"""

from collections.abc import Callable, Container, Sequence
from random import Random

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy, kl_div, mse_loss, normalize, one_hot

from intently_models.artifact.manifest import RidgeSpec, Section
from intently_models.matchers.base import MASKED
from intently_models.network import Network
from intently_models.network.transformer import load_pretrained
from intently_models.scoring import ridge
from intently_models.training.bots import WrittenBot
from intently_models.training.distillation_texts import Texts, draw_texts, shortened
from intently_models.training.domains import Domain, Intent, sample
from intently_models.training.encoder_tuning import NEIGHBOUR_SCALE, as_typed, unfreeze_layers
from intently_models.training.loop import Run, optimise
from intently_models.training.messages.frames import Frames
from intently_models.training.messages.pieces import Pieces
from intently_models.training.tagger_training import tag_loss, token_tags
from intently_models.training.teachers import Teacher, ensemble_vectors, mean_vectors

# The texts of a step.
ANCHORS, NEIGHBOURS, NEAREST = 8, 7, 48
CLASSES, TEXTS_PER_CLASS = 16, 4  # of one written bot
MESSAGES, SALADS = 18, 14
TYPOS = 0.08
SIMILARITY_SCALE = 12.0
ARGUMENT_SHARE = 0.3  # of a request's meaning
FITTED_TEXTS = 6000  # for the projections that training starts from
HEAD_RATE = 1e-3
# Against the divergence of the similarities.
COSINE_WEIGHT, VECTOR_WEIGHT, TOPIC_WEIGHT, TAG_WEIGHT, OPPOSITES_WEIGHT = 10.0, 1.0, 2.0, 0.5, 0.02


class Distillation(Section):
    teachers: list[Teacher] = Field(default_factory=list)
    """By default, the recipe's `tuned_encoder` alone."""
    layers: list[int] | None = Field(None, min_length=1)
    """The layers of `tuned_encoder` that the student keeps, by their numbers from 0. By default all."""
    texts: int = Field(60_000, ge=100)
    steps: int = Field(3000, ge=1)
    rate: float = Field(2e-4, gt=0)
    label_weight: float = Field(0.0, ge=0)
    """Of the written bots' labels, which are English and draw the student away from its teachers."""


def distil(
    student: Network,
    domains: Sequence[Domain],
    written: Sequence[WrittenBot],
    frames: Frames,
    distillation: Distillation,
    resuming: Callable[..., Run],
    excluded: Container[str] = (),
) -> None:
    """`resuming` gives the run whose checkpoints belong to some settings."""
    run = resuming(distillation.teachers, distillation.texts, student.manifest.encoder.files)
    ids = student.reader.tokenizer.get_vocab()
    words = sorted((word for word in ids if word.isascii() and word.isalpha()), key=ids.__getitem__)
    texts = draw_texts(domains, written, frames, words, distillation.texts, run.random("distilled"), excluded)
    everything = texts.all
    meanings = ensemble_vectors(distillation.teachers, texts.requests, run)
    pretrained = load_pretrained(student.encoder_files)[0]
    topics = mean_vectors(pretrained, student.reader, everything, "topic teacher", run)

    run = resuming(distillation, student.manifest)
    targets = _start(student, texts, meanings, topics, run)
    rows = {text: row for row, text in enumerate(texts.requests)}
    first_salad = len(texts.requests) + len(texts.messages)

    def loss_of(random: Random) -> Tensor:
        labelled = _siblings(written, rows, random)
        near = [*labelled, *(row for row in _neighbourhoods(targets, random) if row not in labelled)]
        drawn = sample(range(len(texts.messages)), MESSAGES, random)
        messages = [texts.messages[place] for place in drawn]
        others = [len(texts.requests) + place for place in drawn]
        others += sample(range(first_salad, len(everything)), SALADS, random)
        opposites = [
            (text, label)
            for label, side in enumerate(_opposites(frames, random))
            for text in side.examples
            if text not in excluded
        ]
        inputs = [as_typed(everything[row], TYPOS, random, most_words=None) for row in near]
        inputs += [*(everything[row] for row in others), *(text for text, _ in opposites)]
        with run.autocast():
            states = student.token_states([student.reader.read(text) for text in inputs])
        vectors, seconds = student.both_vectors(states)
        own, of_messages, _, of_opposites = vectors.split(
            [len(near), len(messages), len(others) - len(messages), len(opposites)]
        )
        wanted = torch.stack([_meaning(pieces, rows, targets) for pieces in messages])
        by_labels = _ridge_loss(own[: len(labelled)], [*labelled.values()], student.manifest.ridge)
        loss = (
            _similarity_loss(own, meanings[near])
            + distillation.label_weight * by_labels
            + VECTOR_WEIGHT * (_distance(own, targets[near]) + _distance(of_messages, wanted) / 2)
            + TOPIC_WEIGHT * _distance(seconds[: len(near)], topics[near]) / 3
            + TOPIC_WEIGHT * _distance(seconds[len(near) :][: len(others)], topics[others])
            + OPPOSITES_WEIGHT * _class_loss(of_opposites, [label for _, label in opposites])
        )
        if not student.tagger:
            return loss
        _, logits = student.tag(states[len(near) :][: len(messages)])
        tags = torch.cat([token_tags(student, pieces) for pieces in messages])
        return loss + TAG_WEIGHT * tag_loss(logits, tags.to(run.device))

    layers = unfreeze_layers(student, frozen_layers=0)
    rates = [(distillation.rate, layers)]
    for part, rate in ((student.topics, distillation.rate), (student.tagger, HEAD_RATE)):
        rates += [(rate, list(part.requires_grad_().parameters()))] if part else []
    optimise("distillation", rates, distillation.steps, loss_of, run)
    student.requires_grad_(False)


@torch.no_grad()
def _start(student: Network, texts: Texts, meanings: Tensor, topics: Tensor, run: Run) -> Tensor:
    """Fit the projection for topics, and give the teachers' vectors as near to the student's as they turn."""
    assert student.topics
    everything = texts.all
    rows = sorted(sample(range(len(everything)), FITTED_TEXTS, run.random("fitted")))
    with run.autocast():
        states = student.token_states([student.reader.read(everything[row]) for row in rows])
    means = torch.stack([text.mean(0) for text in states]).cpu()
    centred, wanted = (
        means - means.mean(0),
        topics[rows].cpu() * means[:, : student.dimension].norm(dim=1).mean(),
    )
    gram = centred.T @ centred
    weights = torch.linalg.solve(
        gram + 0.02 * gram.diagonal().mean() * torch.eye(len(gram)), centred.T @ wanted
    )
    student.topics.weight.copy_(weights.T)
    student.topics.bias.copy_(wanted.mean(0) - means.mean(0) @ weights)

    requests = [row for row in rows if row < len(meanings)]
    own = normalize(means[: len(requests), : student.dimension], dim=1)
    left, _, right = torch.linalg.svd(meanings[requests].cpu().T @ own, full_matrices=False)
    return normalize(meanings @ (left @ right).to(meanings), dim=1)


def _neighbourhoods(vectors: Tensor, random: Random) -> list[int]:
    """Texts at random have little to teach, since the student tells them apart already."""
    anchors = sample(range(len(vectors)), ANCHORS, random)
    nearest = (vectors[anchors] @ vectors.T).topk(min(NEAREST, len(vectors))).indices.tolist()
    return sorted({*anchors, *(row for rows in nearest for row in sample(rows, NEIGHBOURS, random))})


def _siblings(written: Sequence[WrittenBot], rows: dict[str, int], random: Random) -> dict[int, int]:
    """Some texts' rows, with their labels. Classes that stand together in a file are the most alike."""
    [bot] = random.choices(written, [len(bot.domain.intents) for bot in written])
    intents = list(bot.domain.intents)
    labels: dict[int, int] = {}
    first = random.randrange(len(intents))
    for label, intent in enumerate((intents[first:] + intents[:first])[:CLASSES]):
        texts = sample(intent.descriptors, random.randint(0, 1), random)
        texts += sample(intent.examples, TEXTS_PER_CLASS - len(texts), random)
        labels |= {rows[text]: label for text in map(shortened, texts) if text in rows}
    return labels


def _opposites(frames: Frames, random: Random) -> list[Intent]:
    """The teachers take "warmer" for "cooler" too, so these are learnt from their labels."""
    if random.random() < 0.7:
        return frames.opposites(5, random, alike=random.random() < 0.4)
    return [Intent("", texts) for texts in random.choice(frames.problems)]


def _meaning(pieces: Pieces, rows: dict[str, int], vectors: Tensor) -> Tensor:
    """That of what a message asks. Zero if it asks for nothing."""
    total = torch.zeros_like(vectors[0])
    for piece in pieces:
        if (row := rows.get(shortened(piece.meaning or ""))) is not None:
            total = total + (ARGUMENT_SHARE if piece.argument else 1) * vectors[row]
    return normalize(total, dim=0)


def _distance(vectors: Tensor, wanted: Tensor) -> Tensor:
    return (1 - (vectors * wanted).sum(1)).mean()


def _similarity_loss(vectors: Tensor, wanted: Tensor) -> Tensor:
    ours, theirs = vectors @ vectors.T, wanted @ wanted.T
    itself = MASKED * torch.eye(len(ours), device=ours.device)
    given, true = ((SIMILARITY_SCALE * cosines + itself).log_softmax(1) for cosines in (ours, theirs))
    return kl_div(given, true, reduction="batchmean", log_target=True) + COSINE_WEIGHT * mse_loss(
        ours, theirs
    )


def _ridge_loss(vectors: Tensor, labels: list[int], spec: RidgeSpec) -> Tensor:
    """Each text must be given its class by a ridge on the others."""
    label = torch.tensor(labels, device=vectors.device)
    inverse = ridge.invert(ridge.vector_kernel(vectors @ vectors.T, spec, torch), spec, torch)
    return cross_entropy(spec.scale * ridge.leave_one_out(inverse, one_hot(label).float()), label)


def _class_loss(vectors: Tensor, labels: list[int]) -> Tensor:
    """Each text must be nearer to every other of its class than to those of the other class."""
    label = torch.tensor(labels, device=vectors.device)
    same = label[:, None] == label
    scores = NEIGHBOUR_SCALE * vectors @ vectors.T
    rivals = scores.masked_fill(same, MASKED).logsumexp(1, keepdim=True)
    return (torch.nn.functional.softplus(rivals - scores) * same).sum() / same.sum().clamp_min(1)
