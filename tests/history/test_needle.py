import pytest

from intently.inbox.needle import Needle


@pytest.mark.parametrize(
    ("sought", "text", "masked"),
    [
        ("Ian", "IAN's card, for ian_smith", "[erased]'s card, for [erased]_smith"),
        ("Ian", "a vegetarian dish for Iana", None),
        ("Ian", "a vegetar\u00adian dish", None),
        ("Ian", "我是Ian谢谢", "我是[erased]谢谢"),
        ("Ian", "Ｉａｎ™", "[erased]™"),
        ("Ada Lovelace", "to A\u200bda\n Love\u00adlace!", "to [erased]!"),
        ("Ada Lovelace", "to Ada\u200bLovelace", "to [erased]"),
        ("A\u200bda", "Ada and Adam", "[erased] and Adam"),
        ("Al An", "Alan", None),
        ("Rene", "René", None),
        ("Strauß", "Herr STRAUSS", "Herr [erased]"),
        ("Yılmaz", "YILMAZ", "[erased]"),
        ("O'Neil", "Ms O’Neil", "Ms [erased]"),
        ("Иван", "Иван, не Иванов", "[erased], не Иванов"),
        ("राम", "राम और रामायण", "[erased] और रामायण"),
        ("李明", "我是李明的朋友", "我是[erased]的朋友"),
        ("สมชาย", "ผมชื่อสมชายครับ", "ผมชื่อ[erased]ครับ"),
        ("김민수", "김민수입니다", "[erased]입니다"),
        ("김민수", "김민숙", None),
        ("25", "25, not 1250, 1.25, 25.50 or A25", "[erased], not 1250, 1.25, 25.50 or A25"),
        ("4155552671", "415 555 2671 or +1 (415) 555-2671", "[erased] or [erased]"),
        ("+1 415-555-2671", "请打4155552671", "请打[erased]"),
        ("+49 30 12345678", "Tel.030/1234 5678", "Tel.[erased]"),
        ("4155552671", "941555526712", None),
        ("order 12345678", "order 1234 5678", "[erased]"),
        ("NL91ABNA0417164300", "to nl91 abna 0417 1643 00", "to [erased]"),
        ("ada@example.org", "<Ada@Example.org>.", "<[erased]>."),
        ("ada@example.org", "nada@example.org j.ada@example.org ada@example.org.uk", None),
        ("@example.org", "ada@example.org", "ada[erased]"),
        ("a.*b", "a.*b, not axb", "[erased], not axb"),
        ("🙏", "thanks🙏", "thanks[erased]"),
    ],
)
def test_it_is_found_as_whole_words_in_every_spelling(sought, text, masked):
    needle = Needle(sought)
    assert (needle.is_in(text), needle.masked(text)) == (masked is not None, masked or text)


@pytest.mark.parametrize("whole_words", [True, False])
def test_keys_and_other_numbers_stay(whole_words):
    metadata = {"25": [1250, 25.5, -25, True, None], "age": 25, "note": "aged 25"}
    masked = metadata | {"age": "[erased]", "note": "aged [erased]"}
    assert Needle("25", whole_words=whole_words).masked(metadata) == masked
    assert Needle("415 555 2671", whole_words=whole_words).masked([4155552671]) == ["[erased]"]


def test_a_substring_is_found_inside_words_but_not_inside_a_mask():
    assert Needle("ra", whole_words=False).masked("Sara [erased]") == "Sa[erased] [erased]"
