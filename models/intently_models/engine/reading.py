"""Step 1: a query becomes its readings. One is of the whole; others are of parts that may decide alone.

A real message is about its subject throughout, and a chatty one has one sentence that matters. So both are
scored, and the head says later which to trust.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import Literal, NamedTuple

import numpy as np

from intently_models.arrays import Floats
from intently_models.runtime import Encoding, Runtime
from intently_models.runtime.inference import Window
from intently_models.tags import FOLLOW_UP, NEGATED, RELEVANT
from intently_models.text.clauses import Clause, clauses_of, is_uniform
from intently_models.text.query import Query, Turn
from intently_models.text.segments import Kind, Layout, Span, lay_out

MOST_CLAUSES = 6
MOST_TURNS = 8  # of the user's earlier ones
TURN_CHARACTERS = 2000
LEAST_RELEVANCE = 0.05  # of a clause that is worth encoding

Extent = Literal["whole", "request", "clause", "turn"]


class Reading(NamedTuple):
    encoding: Encoding
    extent: Extent  # a "request" is all the clauses that ask for something, joined
    kind: Kind
    tags: Floats  # the means of its tokens', in their context
    span: Span | None  # none in a subject that was sent apart
    turn: int | None
    turns_back: int = 0


class Message(NamedTuple):
    query: Query
    readings: list[Reading]  # the whole, its parts in their order, and then earlier turns from the latest
    own_share: float  # of the tokens, those that are of the sender's own body or subject
    truncated: bool


class _Draft(NamedTuple):
    whole: Clause
    parts: list[tuple[Extent, Clause]]
    encoding: Encoding
    own_share: float
    truncated: bool


def read(runtime: Runtime, queries: Sequence[Query]) -> list[Message]:
    """The tagger reads every token in its context. Then the parts that it proposes are encoded alone."""
    texts = [f"{query.subject}\n{query.text}" if query.subject else query.text for query in queries]
    layouts = [
        lay_out(text, runtime.window_bytes, len(text) - len(query.text))
        for text, query in zip(texts, queries, strict=True)
    ]
    rows = zip(texts, layouts, runtime.encode_layouts(layouts), strict=True)
    drafts = [_draft(runtime, text, layout, windows) for text, layout, windows in rows]
    parts = iter(runtime.encode_windows([clause.text for draft in drafts for _, clause in draft.parts]))
    turns = iter(
        runtime.encode_whole([turn.text[:TURN_CHARACTERS] for query in queries for turn in _earlier(query)])
    )
    messages = []
    for query, text, draft in zip(queries, texts, drafts, strict=True):
        offset = len(text) - len(query.text)
        start, end = (max(0, place - offset) for place in draft.whole.span)
        span = (start, end) if end else None
        readings = [Reading(draft.encoding, "whole", "body", draft.whole.tags, span, query.turn)]
        for extent, (part, (start, end), kind, tags) in draft.parts:
            span = (max(0, start - offset), end - offset) if end > offset else None
            readings.append(
                Reading(runtime.pool(part, [next(parts)], part), extent, kind, tags, span, query.turn)
            )
        for back, (turn, encoding) in enumerate(zip(_earlier(query), turns, strict=False), 1):
            [tags] = runtime.format.features([encoding]).tags
            readings.append(Reading(encoding, "turn", "body", tags, (0, len(turn.text)), turn.index, back))
        messages.append(Message(query, readings, draft.own_share, draft.truncated))
    return messages


def _earlier(query: Query) -> list[Turn]:
    return [turn for turn in reversed(query.earlier) if turn.role == "user"][:MOST_TURNS]


def _draft(runtime: Runtime, text: str, layout: Layout, windows: list[Window]) -> _Draft:
    encoding, tags = (
        runtime.pool(text, windows, layout.visible),
        np.concatenate([one.tags for one in windows]),
    )
    whole = Clause(text, (0, len(text)), "body", tags.mean(0))
    truncated = any(one.tokenized.truncated and one.tags[-1, RELEVANT] >= 0.5 for one in windows)
    if len(windows) == 1 == len(layout.windows[0]) and is_uniform(tags):
        return _Draft(whole, [], encoding, 1.0, truncated)
    clauses = list(_clauses(runtime, layout, windows))
    own = [
        len(one.tags)
        for one, segments in zip(windows, layout.windows, strict=True)
        if _is_own(segments[0].kind)
    ]
    parts: list[tuple[Extent, Clause]] = [("clause", clause) for clause in _most_relevant(clauses)]
    asking = [one for one in clauses if one.relevance * (1 - one.tags[[NEGATED, FOLLOW_UP]].max()) >= 0.5]
    plainest = nlargest(1, asking, lambda clause: clause.relevance)
    if asking := [clause for clause in asking if _is_own(clause.kind)] or plainest:
        joined = " ".join(clause.text for clause in asking)
        span, means = (asking[0].span[0], asking[-1].span[1]), np.mean([one.tags for one in asking], 0)
        if asking[1:] and len(asking) < len(clauses) and len(joined.encode()) <= runtime.window_bytes:
            parts.append(("request", Clause(joined, span, "body", means)))
        if clauses[1:]:
            whole = whole._replace(span=span)
    parts = [(extent, part) for extent, part in parts if part.text.strip(" .?!") != text.strip(" .?!")]
    return _Draft(whole, parts, encoding, sum(own) / len(tags), truncated)


def _clauses(runtime: Runtime, layout: Layout, windows: Sequence[Window]) -> Iterator[Clause]:
    for segments, window in zip(layout.windows, windows, strict=True):
        offset = segments[0].span[0]
        own = runtime.reader.token_spans(window.text, window.tokenized)
        spans = [(offset + start, offset + end) for start, end in own]
        for (start, end), kind in segments:
            first, stop = bisect_left(spans, (start,)), bisect_left(spans, (end,))
            if first < stop:
                yield from clauses_of(layout.visible, spans[first:stop], window.tags[first:stop], kind)


def _most_relevant(clauses: Sequence[Clause]) -> list[Clause]:
    """The sender's own words come before quoted ones that ask as plainly."""
    distinct = {(clause.text, clause.kind): clause for clause in reversed(clauses)}.values()
    ranked = sorted(distinct, key=lambda one: (-one.relevance * (1 + _is_own(one.kind)), one.span))
    chosen = [clause for clause in ranked if clause.relevance >= LEAST_RELEVANCE or clause.kind == "subject"]
    return sorted(chosen[:MOST_CLAUSES], key=lambda clause: clause.span)


def _is_own(kind: Kind) -> bool:
    return kind in ("body", "subject")
