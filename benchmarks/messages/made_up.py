"""Queries that are put into mails, negated, or joined in pairs."""

from benchmarks.harness import read_rows
from benchmarks.messages.data import Data, Table, answered, percent
from benchmarks.messages.mails import Mails
from benchmarks.messages.other_languages import PHRASES

MAILS = PAIRS = 600
BOTH = ("banking77", "clinc150")


def mail(data: Data) -> Table:
    yield [
        "answered",
        "the query alone",
        "in a mail",
        "ratio",
        "without MGIMN",
        "mails with no query, refused",
        "at most one of `intents`",
    ]
    for name in ("banking77", "hwu64"):
        rows = [row for row in data.queries(name, MAILS) if not str(row.label).startswith("general_")]
        mails, project = Mails(data.split), data.project(name)
        texts = [
            mails.around(row.text, other.text) for row, other in zip(rows, rows[1:] + rows[:1], strict=True)
        ]
        alone = answered(rows, project.ask([row.text for row in rows]))
        on, off = (answered(rows, project.ask(texts, use)) for use in (True, False))
        empty = project.ask([mails.around("") for _ in range(100)])
        single = percent(len(answer.intents or ()) < 2 for answer in project.ask(texts, multi=True))
        refused = percent(not answer.label for answer in empty)
        yield [name, alone, on, 100 * on / alone, 100 * off / alone, refused, single]


def negations(data: Data) -> Table:
    yield ["negations", "answered with the negated class", "without MGIMN", "`negated` names it", "any label"]
    for name in BOTH:
        rows = data.sample(data.json_rows(name, f"negated_{data.split}"))
        on, off = (data.project(name).ask([row["text"] for row in rows], use) for use in (True, False))
        pairs = [list(zip(answers, (row["denies"] for row in rows), strict=True)) for answers in (on, off)]
        given = [percent(one.label == denied for one, denied in own) for own in pairs]
        named = percent(one.negated == denied for one, denied in pairs[0])
        yield [name, *given, named, percent(bool(one.label) for one in on)]


def several(data: Data) -> Table:
    yield ["`multi`", "two queries: exactly both classes", "without MGIMN", "single queries left whole"]
    for name in BOTH:
        rows, project = data.queries(name, 2 * PAIRS), data.project(name)
        texts, labels = zip(*Mails(data.split).pairs(rows, min(PAIRS, data.most or PAIRS)), strict=True)
        both = [
            percent(
                {one.label for one in answer.intents or ()} == wanted
                for answer, wanted in zip(answers, labels, strict=True)
            )
            for answers in (project.ask(texts, use, multi=True) for use in (True, False))
        ]
        singles = project.ask([row.text for row in rows], multi=True)
        yield [name, *both, percent(len(one.intents or ()) < 2 for one in singles)]


def languages(data: Data) -> Table:
    """For `multilingual`. The sentences around xSID's queries are few, so this is only a rough measure."""
    yield ["xSID", "answered alone", "in a mail", "a negation is answered with its class", "without MGIMN"]
    for language, (before, after, negation) in PHRASES.items():
        name = f"xsid_{language}"
        rows, project = data.sample(read_rows(data.folder, name, "test"), 200), data.project(name)
        mails = [f"{before}\n\n{row.text}\n\n{after}" for row in rows]
        declined = [negation.format(row.text.rstrip(" .?!。？؟")) for row in rows]
        asked = [project.ask([row.text for row in rows]), project.ask(mails)]
        yield [
            language,
            *(answered(rows, one) for one in (*asked, project.ask(declined), project.ask(declined, False))),
        ]
