"""A knowledge base for the `kgml` matcher."""

from intently_models.knowledge.retrieval import KNOWLEDGE_WIDTH, Knowledge, load_knowledge, save_knowledge

__all__ = ["KNOWLEDGE_WIDTH", "Knowledge", "load_knowledge", "save_knowledge"]
