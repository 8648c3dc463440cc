"""From a user's files to the knowledge that a model folder carries."""

import hashlib
from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from intently_models.knowledge.facts import Facts
from intently_models.knowledge.retrieval import Knowledge
from intently_models.training.knowledge_embeddings import Bilinear, Schedule
from intently_models.training.loop import Run


def learn_embeddings(facts: Facts, cache_dir: Path, run: Run) -> Bilinear:
    """They depend on the triples alone, not on the run's seed, so every later run finds them in the cache."""
    schedule = Schedule()
    key = hashlib.sha256(repr((facts.triples, schedule)).encode()).hexdigest()[:32]
    cached = cache_dir / f"knowledge-{key}.safetensors"
    model = Bilinear(facts.triples)
    with suppress(OSError, SafetensorError, RuntimeError):
        model.load_state_dict(load_file(cached))
        return model
    model.fit(facts.triples, schedule, run)
    cache_dir.mkdir(parents=True, exist_ok=True)
    save_file(model.state_dict(), cached)
    return model


def learn_knowledge(facts: Facts, cache_dir: Path, run: Run) -> Knowledge:
    """Of all the embeddings, retrieval needs only the concepts'."""
    model = learn_embeddings(facts, cache_dir, run)
    concepts = sorted({concept for found in facts.concepts.values() for concept in found})
    rows = {concept: row for row, concept in enumerate(concepts)}
    names = {name: [rows[concept] for concept in found] for name, found in facts.concepts.items()}
    vectors = model.vectors(torch.tensor([model.entity_rows[one] for one in concepts], dtype=torch.long))
    return Knowledge(concepts, names, vectors.detach().numpy())
