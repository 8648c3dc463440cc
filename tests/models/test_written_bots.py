from random import Random

import pytest

from intently_models.training.bots import read_bots
from intently_models.training.exclusion import Exclusion
from intently_models.training.messages.pieces import text_of


@pytest.fixture(scope="module")
def seen():
    return read_bots("seen")


def messages_of(bot):
    turns = [turn for conversation in bot.conversations for turn in conversation]
    return [*bot.queries, *bot.declines, *bot.mentions, *bot.automatic, *bot.messages, *turns]


def test_no_markup_is_left_in_a_text_and_no_bot_is_in_both_folders(seen):
    held_out = read_bots("held_out")
    assert {bot.domain.name for bot in seen}.isdisjoint(bot.domain.name for bot in held_out)
    for bot in seen + held_out:
        assert bot.far and bot.domain.out_of_scope
        assert all(len(intent.examples) > 3 for intent in bot.domain.intents)
        for pieces in messages_of(bot):
            assert text_of(pieces).strip() and set(text_of(pieces)).isdisjoint("{}¶")


def test_only_a_later_request_for_another_class_starts_one(seen):
    starts = 0
    for pieces in (pieces for bot in seen for pieces in bot.messages):
        for place, piece in enumerate(pieces):
            if piece.starts:
                starts += 1
                assert any(other.asks and other.intent is not piece.intent for other in pieces[:place])
    assert starts > 100


def test_an_excluded_text_is_in_no_bot(seen):
    texts = [text_of(pieces) for bot in seen for pieces in [*bot.queries, *bot.declines, *bot.messages]]
    excluded = Exclusion(Random(0).sample(texts, 300))
    for bot in read_bots("seen", excluded):
        own = [text for intent in bot.domain.intents for text in (*intent.examples, *intent.negations)]
        own += map(text_of, [*bot.queries, *bot.declines, *bot.messages])
        assert not any(text in excluded for text in own)
