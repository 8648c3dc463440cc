"""What the cells of a table say about it, when its first row names no column that we know."""

import re
from collections import Counter
from itertools import zip_longest

from intently.formats.tables.columns import LABEL, TEXT, cell_at, filled_columns, header_key

Table = list[list[str]]

MAX_TITLES = 2
MAX_UNLABELLED_SHARE = 0.2
MAX_NAME_WORDS = 5
TEXT_WORDS = TEXT.usual | TEXT.other
LABEL_WORDS = LABEL.usual | LABEL.other | {"team", "queue", "department", "route", "type"}


def look_like_labels(table: Table, titles: int, text: int, label: int, *, has_header: bool | None) -> bool:
    """Labels repeat, and nearly every row has one. Sentences cut at a comma do neither."""
    rows = table[1:] if has_header else table
    pairs = [(cell_at(cells, text).strip(), cell_at(cells, label).strip()) for cells in rows]
    texts = [text for text, label in pairs if label]
    labels = Counter(label for _, label in pairs if label)
    if len(labels) > len(set(texts)) or all(value.isdigit() for value in texts[1:] or texts):
        return False
    # A row that ends in a separator has a blank label. One with no separator is a plain line.
    plain_lines = sum(len(cells) < 2 for cells in rows) + max(0, titles - MAX_TITLES * (len(labels) > 1))
    if plain_lines > MAX_UNLABELLED_SHARE * len(rows):
        return False
    if 2 * len(labels) <= labels.total():
        return True
    # An unknown header is asked about next, so its words do not count here.
    is_prose = any(" " in value for value in list(labels)[not has_header :])
    return not is_prose and (len(labels) < labels.total() or bool(has_header))


def looks_like_header(table: Table, text: int, label: int) -> bool:
    """A header in words that we do not know would become a class with one example."""
    words = [_words(cell_at(cells, text)) for cells in table]
    others = Counter(cell_at(cells, label).strip() for cells in table)
    first = cell_at(table[0], label).strip()
    others.pop("", None)
    if others.pop(first, 0) > 1:
        return False
    first_words = [header_key(word) for word in _words(first)]
    if len(words[0]) <= 2 and {header_key(words[0][-1]), *first_words[-1:]} & (TEXT_WORDS | LABEL_WORDS):
        return True
    if not others:
        return False
    if _style(first) not in map(_style, others):
        return True
    if len(words[0]) <= 2:
        others_are_longer = len(words[0]) == 1 and all(len(other) > 1 for other in words[1:])
        return others_are_longer or 1.5 * len(others) <= others.total()
    is_only_single = min(others.values()) > 1
    is_identifier = "_" in first and " " not in first
    has_header_word = bool(LABEL_WORDS.intersection(first_words))
    return is_only_single and not is_identifier and (has_header_word or others.total() >= 3 * len(others))


def looks_like_class_columns(table: Table) -> bool:
    """Short, distinct names, each over an unbroken run of texts that hardly repeat."""
    named = filled_columns(table[0])
    columns = [[cell.strip() for cell in cells] for cells in zip_longest(*table[:200], fillvalue="")]
    names = {columns[index][0] for index in named}
    if len(named) < 2 or (len(named) == 2 and are_names(table, named[1])):
        return False
    if len(names) < len(named) or any(len(name.split()) > MAX_NAME_WORDS for name in names):
        return False
    for index, (_, *cells) in enumerate(columns):
        texts = [cell for cell in cells if cell]
        if index not in named:
            is_fit = not texts
        else:
            is_unbroken = cells[: len(texts)] == texts
            is_fit = is_unbroken and len(set(texts)) > 0.8 * len(texts) and not all(map(str.isdigit, texts))
        if not is_fit:
            return False
    return True


def are_names(table: Table, column: int) -> bool:
    """Every row has one word there, as with labels that happen not to repeat."""
    return all(len(cell_at(cells, column).split()) == 1 for cells in table)


def looks_like_sentences(table: Table, titles: int) -> bool:
    """Lines of which only some hold the separator."""
    return titles + sum(len(cells) < 2 for cells in table) > MAX_UNLABELLED_SHARE * (titles + len(table))


def _words(cell: str) -> list[str]:
    return re.split(r"[\s_]+", cell.strip()[:1000])


def _style(label: str) -> tuple[bool, bool]:
    """Whether it has spaces, and whether it is capitalised as a heading is."""
    return " " in label, label[:1].isupper() and "_" not in label
