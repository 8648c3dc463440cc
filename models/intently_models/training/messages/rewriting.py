"""Taking an English request apart by rule, so that frames can be put around it.

The rules are rough, and serve only to make training text. Serving uses none of them.
"""

import re
from collections import Counter
from collections.abc import Iterable
from random import Random

MOST_WORDS = 18

_OPENING = re.compile(r"^((hi|hello|hey|ok|okay|yes|so|um|sir|please|good morning)\b( there)?[ ,.!]*)+")
_GREETING = re.compile(
    r"^((hi|hello|hey|good (morning|afternoon|evening))\b( there)?[ ,.!]*)+", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"[.?!](?: |$)| - |, (?=can|please|what|why|how|i )")
_LEAD = re.compile(
    r"(?:(?:i|we)(?: would|'d)? (?:want|need|like|have|wish)(?: you)? to|i wanna|i(?:'m| am) \w+ing to"
    r"|(?:can|could|would|will) you(?: please)?(?: help me(?: to)?)?|help me(?: to)?"
    r"|(?:how|where) (?:do|can) i|how to|can i|is there a way to|let's|go ahead and) (?:please )?(\w+ .+)"
)
_THING = re.compile(
    r"(?:i (?:need|want)|i(?: would|'d) like|(?:show|give|tell|send|get|find) me|(?:can|may) i (?:get|have)"
    r"|what(?: is|'s| are)|looking for) ((?:a|an|the|my|some|another) .+)"
)
_AUXILIARY = "is|are|was|were|do|does|did|can|could|will|would|should|has|have"
_SUBJECT = r"i|you|we|it|there|this|that|(?:my|the|a|an|your) \w+"
_QUESTION = re.compile(
    rf"((?:what|when|where|why|who|which|how)(?: \w+){{0,2}}? )?({_AUXILIARY}) ({_SUBJECT})\b(.*)"
)
_WH = re.compile(r"(what|when|where|why|who|which|how)\b")
_INQUIRY = re.compile(rf"\b(what|when|where|why|who|which|how|whether)\b|^({_AUXILIARY})\b(?! you\b)|^do you")
_STATEMENT = re.compile(
    r"(i|my|the|there|it|someone|you|a|an|this|we)\b(?!.*\b(want|need|like|wanna|wondering|know|looking)\b)"
)
_NEGATED = {
    r"\bcan(?:'t|not|t)\b": "can",
    r"\bwon't\b": "will",
    r"\b(is|are|was|were|has|have|had|did|does|do|could)(?:n't| not)\b": r"\1",
    r"\b(?:not|never) ": "",
    r"\bunable\b": "able",
}
_FINITE = re.compile(r"\b(is|are|was|were|am|has(?= \w+(?:ed|en)\b)|have(?= \w+(?:ed|en)\b)|i'm)\b")
_PAST = re.compile(r"\b(got|lost|forgot|took|stole|broke|left|went|sent|paid|keeps|\w{3,}(?<!e)ed)\b")
_BASE_FORMS = {"got": "get", "lost": "lose", "forgot": "forget", "took": "take", "stole": "steal"}
_BASE_FORMS |= {"broke": "break", "left": "leave", "went": "go", "sent": "send", "paid": "pay"}
_PARTICIPLES = {base: past for past, base in _BASE_FORMS.items()} | {"make": "made", "buy": "bought"}
_PARTICIPLES |= {
    "take": "taken",
    "give": "given",
    "find": "found",
    "tell": "told",
    "set": "set",
    "put": "put",
}


def without_greeting(text: str) -> str:
    return _GREETING.sub("", text)


def first_clause(text: str) -> str:
    """In lower case, without a greeting."""
    clause = _SENTENCE_END.split(_OPENING.sub("", text.lower()), maxsplit=1)[0]
    return " ".join(clause.removesuffix(" please").split()[:MOST_WORDS])


def common_verbs(texts: Iterable[str]) -> set[str]:
    """The words that follow a lead such as "I want to", and so may also open a command."""
    counts = Counter(found[1].split()[0] for text in texts if (found := _LEAD.match(first_clause(text))))
    return {verb for verb, count in counts.items() if count > 1} - {"do", "have", "be", "i", "my", "the", "a"}


def action(clause: str, verbs: set[str]) -> str | None:
    if found := _LEAD.match(clause):
        return found[1]
    return clause if " " in clause and clause.split()[0] in verbs else None


def briefly(action: str, random: Random) -> str:
    return f"{action.split()[0]} {random.choice(['it', 'it', 'it', 'that', 'anything', 'them', ''])}".strip()


def gerund(phrase: str) -> str:
    verb, _, rest = phrase.partition(" ")
    if re.fullmatch(r"[^aeiou]*[aeiou][bgmnpt]", verb):
        verb += verb[-1]
    return f"{re.sub(r'(?<=..)(?<!e)e$', '', verb)}ing {rest}"


def participle(phrase: str) -> str:
    verb, _, rest = phrase.partition(" ")
    return f"{_PARTICIPLES.get(verb) or gerund(verb).strip().removesuffix('ing') + 'ed'} {rest}"


def with_pronoun(text: str, earlier: str) -> str:
    """With "it" for the thing that the earlier text has named."""
    things = (found[0] for found in re.finditer(r"\b(?:the|my) \w+", text))
    return next((text.replace(thing, "it", 1) for thing in things if thing in earlier), text)


def thing(clause: str) -> str | None:
    return found[1] if (found := _THING.match(clause)) else None


def question(clause: str, random: Random) -> str | None:
    """As it would follow "I know"."""
    clause = re.sub(r"^(what|where|when|how|who)'s", r"\1 is", clause)
    found = _QUESTION.match(clause)
    if _WH.match(clause) and (not found or random.random() < 0.3):
        return clause
    if not found or (not found[1] and found[3] == "you" and _LEAD.match(clause)):
        return None
    word, auxiliary, subject, rest = found.groups()
    if word and subject == "i" and auxiliary in ("do", "can", "should") and random.random() < 0.5:
        return f"{word}to{rest}"
    verb = "" if auxiliary in ("do", "does") else f" {auxiliary}"
    return f"{word or random.choice(['if ', 'if ', 'whether '])}{subject}{verb}{rest}"


def denial(clause: str) -> str | None:
    """The "no" to a question that takes a yes or a no."""
    found = _QUESTION.match(clause)
    if not found or found[1] or _LEAD.match(clause):
        return None
    return f"{found[3]} {found[2]} not{found[4]}"


def is_statement(clause: str) -> bool:
    """Whether it reports something, as a complaint does."""
    return bool(_STATEMENT.match(clause)) and not _LEAD.match(clause) and clause.count(" ") > 1


def is_question_or_report(text: str) -> bool:
    clause = first_clause(text)
    return bool(_INQUIRY.search(clause)) or is_statement(clause)


def reverse(statement: str, random: Random) -> str | None:
    """What it denies is affirmed, or what it affirms is denied."""
    for pattern, replacement in _NEGATED.items():
        if re.search(pattern, statement):
            affirmed = re.sub(pattern, replacement, statement, count=1)
            ending = random.choice(["", "", "", " now", " already", " just fine"])
            return re.sub(r"\b(still|yet)\b ?", "", affirmed).strip() + ending
    if found := _FINITE.search(statement):
        contracted = ["n't"] * 2 * (found[1] not in ("am", "i'm"))
        negation = random.choice([" not", " not", " not", " no longer", *contracted])
        return statement[: found.end()] + negation + statement[found.end() :]
    if found := _PAST.search(statement):
        base = _BASE_FORMS.get(found[1])
        denied = random.choice(["did not ", "didn't "]) + base if base else f"never {found[1]}"
        return statement[: found.start()] + denied + statement[found.end() :]
    return None
