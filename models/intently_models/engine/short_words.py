"""A slip in a query of one or two words, where there is no context to read the word by."""

from dataclasses import replace

from intently_models.engine.decision import Scores
from intently_models.engine.scorer import Scorer
from intently_models.runtime import Part
from intently_models.text.spelling import words

MOST_WORDS, MOST_CHARACTERS = 2, 30
MOST_GUESSES = 4
SURE = 0.7


def with_spelling_guess(scorer: Scorer, scores: Scores) -> Scores:
    """ "hallo" is read as "hello" if the class that then wins has that word."""
    text = scores.part.encoding.text
    if len(text) > MOST_CHARACTERS or scores.leading_confidence >= SURE:
        return scores
    typed = [word for word in words(text) if word.isalpha()]
    if len(typed) > MOST_WORDS:
        return scores
    best = scores
    slips = [(word, meant) for word in typed for meant in scorer.runtime.near_spellings(word)]
    for word, meant in slips[:MOST_GUESSES]:
        [encoding] = scorer.runtime.encode_whole([text.casefold().replace(word, meant)])
        guess = scorer.score(Part(scores.part.span, encoding))
        has_word = any(meant in words(one.text[:200]) for one in guess.candidates[guess.leader].texts)
        if has_word and guess.leading_confidence > max(SURE, best.leading_confidence):
            best = replace(guess, part=scores.part)
    return best
