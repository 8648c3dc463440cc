"""Step 2: the classes that a message is scored against, each with the texts that the ridge reads of it."""

import heapq
from collections.abc import Collection, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from intently_models.arrays import Floats
from intently_models.engine.answer import Options
from intently_models.engine.index import IndexedClass, ProjectIndex, WholeProject
from intently_models.engine.project import ProjectState, Retriever
from intently_models.engine.reading import Message
from intently_models.engine.support import Column, ProjectSample
from intently_models.retrieval import Hits, fuse
from intently_models.runtime import Encoding

SUPPORT_TEXTS = 200  # that the ridge is solved on for one query
FEWEST_TEXTS = 5  # of a class, however long the shortlist is
OVERLAPPING_CLASSES = 64  # a label such as "when" has its centre far from most of its texts
RIVALS = 3  # excluded classes that may take a query away from the candidates
DUPLICATE_SIMILARITY = 0.9  # nearly all halves of one class are this alike, and few neighbouring classes
NAMED_UNKNOWN = 50


class Shortlist(NamedTuple):
    project: ProjectState  # as it was when the index was searched
    sample: ProjectSample
    columns: Sequence[Column]  # none if no class may win
    whole: WholeProject | None  # if the columns are all that the project holds
    by_pattern: set[int]  # the ids of the classes with a pattern that the message has
    warnings: list[str]


def retrieve(index: ProjectIndex, message: Message, options: Options, size: int) -> Shortlist:
    warnings, query = [], message.query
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
        by_pattern = index.patterns.classes(filter(None, [query.subject, query.text]))
        by_pattern = by_pattern if allowed is None else by_pattern & allowed
        shortlist = Shortlist(index.project, index.sample, [], None, by_pattern, warnings)
        retriever = options.retriever or index.project.retriever
        if not index.classes or allowed == set():
            return shortlist
        if index.whole and allowed is None and retriever == "faiss":  # the ridge itself is the exact search
            return shortlist._replace(columns=index.whole.columns, whole=index.whole)

        encodings = [reading.encoding for reading in message.readings]
        width = OVERLAPPING_CLASSES if index.project.multi_label else size * min(2, len(encodings))
        hits = [search(index, encoding, retriever, width, allowed) for encoding in encodings]
        by_rank = (hit[0] for hit in chain.from_iterable(zip_longest(*hits)) if hit)
        holders = [
            key for key in index.holders.get(encodings[0].text, ()) if allowed is None or key in allowed
        ]
        ids = list(dict.fromkeys([*sorted(holders), *sorted(by_pattern), *by_rank]))[:width]
        classes = [index.classes[key] for key in ids]
        rivals = (
            _rivals(index, encodings[0], classes, allowed, size) if allowed and options.candidates else []
        )
        most = max(FEWEST_TEXTS, SUPPORT_TEXTS // min(size, len(classes)))
        columns = [nearest_texts(index, indexed, encodings, most) for indexed in classes]
        if index.project.multi_label:
            columns = _with_all_labels(index, classes, columns)
        columns += [nearest_texts(index, indexed, encodings, most)._replace(owner=None) for indexed in rivals]
        if index.out_of_scope:
            columns.append(
                nearest_out_of_scope(index, encodings[0], max(FEWEST_TEXTS, SUPPORT_TEXTS // size))
            )
        return shortlist._replace(columns=columns)


def search(
    index: ProjectIndex, query: Encoding, retriever: Retriever, size: int, among: Collection[int] | None
) -> Hits:
    if retriever == "faiss":
        return index.centres.search(query.vector, size, among)
    if retriever == "hybrid":
        by_meaning = index.centres.search(query.vector, 2 * size, among)
        return fuse([by_meaning, index.build_lexical().search(query.text, 2 * size, among)], size)
    hits = dict(index.build_lexical().search(query.text, size, among))
    if len(hits) < size:  # the others share no term with the query, so their BM25 score is zero
        hits |= {key: 0.0 for key, _ in index.centres.search(query.vector, size, among) if key not in hits}
    return list(hits.items())[:size]


def _unknown_candidates(names: list[str]) -> list[str]:
    warnings = [
        f"The candidate {name!r} is no class here, and was ignored." for name in names[:NAMED_UNKNOWN]
    ]
    if len(names) > NAMED_UNKNOWN:  # each answer of a batch repeats them
        warnings.append(f"So were {len(names) - NAMED_UNKNOWN:,} more candidates.")
    return warnings


def nearest_texts(
    index: ProjectIndex, indexed: IndexedClass, encodings: Sequence[Encoding], most: int
) -> Column:
    """Nearest first, if there are more than so many."""
    column = indexed.column
    if column.size <= most and not index.project.multi_label:
        return column
    # Rounded, since a product's last bits depend on the text's row.
    cosines = (indexed.example_vectors @ np.array([one.vector for one in encodings]).T).max(1).round(4)
    if indexed.stored.id in index.holders.get(text := encodings[0].text, ()) and text in column.examples:
        cosines[column.examples.index(text)] = 2  # texts of unknown tokens all have one vector
    last = np.partition(cosines, -most)[-most] if column.size > most else -1
    rows = [(-cosines.item(row), column.examples[row]) for row in np.flatnonzero(cosines >= last).tolist()]
    return column._replace(examples=[text for _, text in heapq.nsmallest(most, rows)])


def _with_all_labels(
    index: ProjectIndex, classes: Sequence[IndexedClass], columns: Sequence[Column]
) -> list[Column]:
    """A label that a text lacks counts as a no, so each text that is read brings all of its own."""
    by_rank = filter(None, chain.from_iterable(zip_longest(*(column.examples for column in columns))))
    examples: dict[int, list[str]] = {indexed.stored.id: [] for indexed in classes}
    for text in list(dict.fromkeys(by_rank))[:SUPPORT_TEXTS]:
        for class_id in examples.keys() & index.holders[text]:
            examples[class_id].append(text)
    return [column._replace(examples=own) for column, own in zip(columns, examples.values(), strict=True)]


def nearest_out_of_scope(index: ProjectIndex, query: Encoding, count: int) -> Column:
    texts = [query.text] * (query.text in index.out_of_scope_texts)
    texts += [index.out_of_scope[key] for key, _ in index.out_of_scope_vectors.search(query.vector, count)]
    return Column(None, list(dict.fromkeys(texts)), size=len(index.out_of_scope))


def _rivals(
    index: ProjectIndex, query: Encoding, shortlisted: Sequence[IndexedClass], allowed: set[int], size: int
) -> list[IndexedClass]:
    """The excluded classes that the text may belong to instead.

    One that merely repeats an allowed class is left out: a bot has a "yes" for each question that it asks,
    and the context is there to choose between them.
    """
    holders = index.holders.get(query.text, ())
    if not allowed.isdisjoint(holders):
        return []
    to_beat = max(_closeness(indexed, query.vector) for indexed in shortlisted) + 1e-5
    ids = dict.fromkeys([*sorted(holders), *(key for key, _ in index.centres.search(query.vector, size))])
    return [
        excluded
        for key in ids
        if key not in allowed
        and (_closeness(excluded := index.classes[key], query.vector) > to_beat or key in holders)
        and all(_class_similarity(excluded, indexed) < DUPLICATE_SIMILARITY for indexed in shortlisted)
    ][:RIVALS]


def _closeness(indexed: IndexedClass, vector: Floats) -> float:
    return float((indexed.vectors @ vector).max())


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
