"""Retrieval: the few classes that will be scored, each with its examples nearest to the query."""

import heapq
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from intently_models.engine.answer import Options
from intently_models.engine.index import IndexedClass, ProjectIndex
from intently_models.engine.project import ProjectState, Retriever, StoredClass
from intently_models.retrieval import Hits, fuse
from intently_models.runtime import Candidate, Encoding
from intently_models.scoring.discount import Scaling

NEAREST_EXAMPLES = 12  # of a class
NEAREST_OUT_OF_SCOPE = 5
RIVALS = 3  # excluded classes that may take a query away from the candidates
DUPLICATE_SIMILARITY = 0.9  # nearly all halves of one class are this alike, and few neighbouring classes
NAMED_UNKNOWN = 50


@dataclass(frozen=True, slots=True)
class Entry:
    """A class on the shortlist."""

    owner: StoredClass | None  # none for what cannot win: its confidence goes to "none of these"
    examples: Sequence[str]  # nearest first
    similarities: Sequence[float]  # of the examples
    descriptors: Sequence[str] = ()
    retrieval: float = 0.0
    out_of_scope_ids: Sequence[int] = ()  # of the examples, if they are the project's out-of-scope ones


@dataclass(frozen=True, slots=True)
class Shortlist:
    project: ProjectState  # as it was when the index was searched
    entries: list[Entry]  # the classes that may win come first; empty if there is none
    warnings: list[str]
    scaling: Scaling


def retrieve(index: ProjectIndex, query: Encoding, options: Options, size: int) -> Shortlist:
    warnings = []
    if options.top_k and options.top_k > size:
        warnings.append(f"top_k is {options.top_k}, but the shortlist holds at most {size} classes.")

    with index.lock.gen_rlock():
        allowed = index.classes.keys() - options.left_out if options.left_out else None
        if options.candidates is not None:
            names = dict.fromkeys(options.candidates)
            allowed = {
                index.ids_by_name[name] for name in names if name in index.ids_by_name
            } - options.left_out
            warnings += _unknown_candidates([name for name in names if name not in index.ids_by_name])
        if not index.classes or allowed == set():
            return Shortlist(index.project, [], warnings, index.scaling)

        hits = _search(index, query, options.retriever or index.project.retriever, size, allowed)
        entries = [_entry(index, class_id, score, query) for class_id, score in hits]
        if allowed and options.candidates is not None:
            entries += _rivals(index, query, entries, allowed, size)
        if index.out_of_scope:
            entries.append(_out_of_scope(index, query, NEAREST_OUT_OF_SCOPE))
        return Shortlist(index.project, entries, warnings, index.scaling)


def gather(index: ProjectIndex, entries: Sequence[Entry]) -> list[Candidate]:
    """Each entry with its texts' encodings."""
    found = index.encodings.load([text for one in entries for text in (*one.examples, *one.descriptors)])
    return [
        Candidate([found[text] for text in one.examples], [found[text] for text in one.descriptors])
        for one in entries
    ]


def nearest_texts(
    index: ProjectIndex, query: Encoding, options: Options, classes: int, count: int
) -> dict[str, list[StoredClass]]:
    """The nearest texts of so many classes and of none, each with the classes that hold it and may win."""

    def may_win(stored: StoredClass) -> bool:
        return stored.id not in options.left_out and (names is None or stored.name in names)

    names = None if options.candidates is None else set(options.candidates)
    with index.lock.gen_rlock():
        cosines: dict[str, float] = {}
        for class_id, _ in _search(index, query, "faiss", classes, None):
            indexed = index.classes[class_id]
            own = indexed.vectors @ query.vector
            cosines.update(
                (indexed.texts[row], own.item(row)) for row in np.argsort(-own, kind="stable")[:count]
            )
        if index.out_of_scope:
            entry = _out_of_scope(index, query, count // 4)
            cosines.update(zip(entry.examples, entry.similarities, strict=True))
        if query.text in index.holders:
            cosines[query.text] = 2
        # Rounded, since a product's last bits depend on the text's row.
        nearest = heapq.nsmallest(count, cosines, key=lambda text: (-round(cosines[text], 4), text))
        holders = {
            text: [index.classes[key].stored for key in index.holders.get(text, ())] for text in nearest
        }
    return {text: list(filter(may_win, own)) for text, own in holders.items()}


def _unknown_candidates(names: list[str]) -> list[str]:
    warnings = [
        f"The candidate {name!r} is no class here, and was ignored." for name in names[:NAMED_UNKNOWN]
    ]
    if len(names) > NAMED_UNKNOWN:  # each answer of a batch repeats them
        warnings.append(f"So were {len(names) - NAMED_UNKNOWN:,} more candidates.")
    return warnings


def _search(
    index: ProjectIndex, query: Encoding, retriever: Retriever, size: int, among: Collection[int] | None
) -> Hits:
    if retriever == "faiss":
        hits = index.centres.search(query.vector, size, among)
    elif retriever == "bm25":
        hits = index.build_lexical().search(query.text, size, among)
        if len(hits) < size:  # the others share no term with the query, so their BM25 score is zero
            hits = _joined(hits, [(key, 0.0) for key, _ in index.centres.search(query.vector, size, among)])
    else:
        by_meaning = index.centres.search(query.vector, 2 * size, among)
        hits = fuse([by_meaning, index.build_lexical().search(query.text, 2 * size, among)], size)

    # A class that holds the very text always gets in, with at least the score of the last that was found.
    if holders := [key for key in index.holders.get(query.text, ()) if among is None or key in among]:
        scores = dict(hits)
        hits = _joined([(key, scores.get(key, hits[-1][1])) for key in heapq.nsmallest(size, holders)], hits)
    return hits[:size]


def _joined(first: Hits, others: Hits) -> Hits:
    taken = dict(first)
    return first + [hit for hit in others if hit[0] not in taken]


def _entry(index: ProjectIndex, class_id: int, retrieval: float, query: Encoding) -> Entry:
    indexed = index.classes[class_id]
    similarities = indexed.example_vectors @ query.vector
    rows: Iterable[int] = range(len(similarities))
    if len(similarities) > 4 * NEAREST_EXAMPLES:  # sort only the nearest, and all that tie with the last
        last = np.partition(similarities, -NEAREST_EXAMPLES)[-NEAREST_EXAMPLES]
        rows = np.flatnonzero(similarities >= last).tolist()
    nearest = sorted(rows, key=similarities.item, reverse=True)[:NEAREST_EXAMPLES]
    if class_id in index.holders.get(query.text, ()):
        # Texts of unknown tokens all have one vector, so the very text need not be the nearest.
        row = indexed.texts.index(query.text)
        if row < len(similarities):
            nearest = list(dict.fromkeys([row, *nearest]))[:NEAREST_EXAMPLES]
    examples = [indexed.texts[row] for row in nearest]
    return Entry(indexed.stored, examples, [*map(similarities.item, nearest)], indexed.descriptors, retrieval)


def _out_of_scope(index: ProjectIndex, query: Encoding, count: int) -> Entry:
    hits = index.out_of_scope_vectors.search(query.vector, count)
    if query.text in index.out_of_scope_texts:  # texts of unknown tokens all have one vector
        hits = _joined([(key, 1.0) for key, text in index.out_of_scope.items() if text == query.text], hits)
    ids, similarities = zip(*hits[:count], strict=True)
    return Entry(None, [index.out_of_scope[key] for key in ids], similarities, out_of_scope_ids=ids)


def _rivals(
    index: ProjectIndex, query: Encoding, entries: list[Entry], allowed: set[int], size: int
) -> list[Entry]:
    """The excluded classes that the text may belong to instead.

    One that merely repeats an allowed class is left out: a bot has a "yes" for each question that it asks,
    and the context is there to choose between them.
    """
    if not allowed.isdisjoint(index.holders.get(query.text, ())):
        return []
    shortlisted = [index.classes[entry.owner.id] for entry in entries if entry.owner]
    to_beat = max(_closeness(indexed, query) for indexed in shortlisted)
    rivals: list[Entry] = []
    for class_id, score in _search(index, query, "faiss", size, None):
        excluded = index.classes[class_id]
        holds_text = class_id in index.holders.get(query.text, ())
        if class_id in allowed or not (holds_text or _closeness(excluded, query) > to_beat + 1e-5):
            continue
        if all(_class_similarity(excluded, indexed) < DUPLICATE_SIMILARITY for indexed in shortlisted):
            rivals.append(replace(_entry(index, class_id, score, query), owner=None))
            if len(rivals) == RIVALS:
                break
    return rivals


def _closeness(indexed: IndexedClass, query: Encoding) -> float:
    return float((indexed.vectors @ query.vector).max())


def _class_similarity(one: IndexedClass, other: IndexedClass) -> float:
    """The mean cosine between the two classes' examples, over that within each: near 1 for one intent."""
    means, coherence = [], 1.0
    for indexed in (one, other):
        vectors = indexed.example_vectors if indexed.stored.examples else indexed.vectors
        count, mean = len(vectors), vectors.mean(axis=0)
        means.append(mean)
        # One example says nothing of its class's spread, so a tight class is assumed.
        coherence *= max(0.3, (count * float(mean @ mean) - 1) / (count - 1)) if count > 1 else 0.8
    return float(means[0] @ means[1] / coherence**0.5)
