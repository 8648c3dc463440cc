"""A knowledge base as its owner wrote it: one file of triples, or a folder."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from intently_models.errors import ModelError
from intently_models.knowledge.retrieval import MOST_WORDS, words
from intently_models.knowledge.tables import NAME, TRIPLE, Columns, read_table

SUFFIXES = (".tsv", ".csv", ".txt", ".tsv.gz", ".csv.gz", ".txt.gz")

Triple = tuple[str, ...]  # subject, relation, object


@dataclass(frozen=True)
class Facts:
    triples: list[Triple]  # all that the embeddings learn from, each once
    concepts: dict[str, list[str]]  # by a name's `words`, joined by spaces


def read_facts(path: Path) -> Facts:
    """Without `concepts`, an entity's concepts are its objects. Without `names`, its name is its id."""
    is_folder = path.is_dir()
    triples = read_part(path, "triples") if is_folder else read_table(path, TRIPLE)
    links = read_part(path, "concepts") if is_folder else []
    if not triples and not links:
        fix = "The folder needs a triples.tsv or triples.csv, with" if is_folder else "The file needs"
        raise ModelError(f"{path} holds no triples. {fix} a subject, a relation and an object on each line.")
    names = defaultdict(list)
    for entity, name in read_part(path, "names", NAME) if is_folder else []:
        names[entity].append(name)
    concepts = defaultdict(set)
    for entity, _, concept in links or triples:
        for name in names.get(entity, [entity]):
            if 0 < len(spelt := words(name)) <= MOST_WORDS:
                concepts[" ".join(spelt)].add(concept)
    return Facts(sorted({*triples, *links}), {name: sorted(concepts[name]) for name in sorted(concepts)})


def read_part(folder: Path, part: str, columns: Columns = TRIPLE) -> list[tuple[str, ...]]:
    """The rows of the folder's files of this name, such as `triples.tsv.gz`."""
    wanted = {part + suffix for suffix in SUFFIXES}
    files = sorted(path for path in folder.iterdir() if path.name.lower() in wanted)
    return [row for path in files for row in read_table(path, columns)]
