from random import Random

import pytest

from intently.inbox.redaction import forms_of, mask

VALUES = {
    "card": [
        "4012888888881881",
        "4012 8888 8888 1881",
        "4012  8888  8888  1881",
        "4012 - 8888 - 8888 - 1881",
        "4012\n8888\r\n8888\n1881",
        "4012\t8888\u00a08888.1881",
        "4012–8888–8888–1881",
        "40\u200b12 8888 8888 1881",
        "４０１２ ８８８８ ８８８８ １８８１",
        "٤٠١٢٨٨٨٨٨٨٨٨١٨٨١",
        "3782 822463 10005",
        "40 12 88 88 88 88 18 81",
        "4 0 1 2 8 8 8 8 8 8 8 8 1 8 8 1",
    ],
    "account": [
        "NL91ABNA0417164300",
        "nl91 abna 0417 1643 00",
        "DE89  3704  0044  0532  0130  00",
        "FR14-2004-1010-0505-0001-3M02-606",
        "GB82 WEST 1234\n5698 7654 32",
    ],
    "email": [
        "li@example.cn",
        "ada.l+bank@mail.example.co.uk",
        "o'neil@example.org",
        "jörg@bücher.de",
        "li＠example.cn",
    ],
    "phone": [
        "415-555-2671",
        "415.555.2671",
        "(415) 555-2671",
        "415 555 2671",
        "4155552671",
        "555-123-4567",
        "+1 415 555 2671",
        "+44 (0)20 7946 0958",
        "+8613812345678",
        "0044 20 7946 0958",
        "+45 32 12 34 56",
        "030 12345678",
        "030/12345678",
        "06 12 34 56 78",
        "612 34 56 78",
        "13812345678",
        "138 1234 5678",
        "090-1234-5678",
        "０９０ー１２３４ー５６７８",
        "(11) 91234-5678",
        "010-1234-5678",
    ],
}
BEFORE = [
    "",
    "it is ",
    "ref AB12 ",
    "No.",
    "see:",
    "(",
    '"',
    "<",
    "请打",
    "電話は",
    "번호는",
    "x\n",
    "room 12, ",
    "on 2024-03-12 ",
    "at 10:30 ",
]
AFTER = [
    "",
    " thanks",
    ".",
    ")",
    '"',
    ">",
    "联系我",
    "です",
    "입니다",
    "\nbye",
    " 9am",
    ", 3 times",
    " 12.03.2024",
    " at 5",
    "?",
]


@pytest.mark.parametrize(("kind", "value"), [(kind, value) for kind in VALUES for value in VALUES[kind]])
def test_a_value_is_masked_in_any_surroundings_and_they_stay(kind, value):
    for before in BEFORE:
        for after in AFTER:
            masked = mask(before + value + after).text
            if (before, kind) == ("No.", "email"):  # it may be part of the address
                assert masked.removeprefix(before) == f"[{kind}]{after}"
            else:
                assert masked == f"{before}[{kind}]{after}", before + value + after


def test_no_digit_of_a_value_is_left_among_other_numbers():
    random = Random(0)
    numbers = [*VALUES["card"], *VALUES["account"], *VALUES["phone"]]
    for _ in range(3000):
        first, second = random.choices(numbers, k=2)
        neighbour = str(random.randrange(10 ** random.randint(1, 4)))
        gap, separator = random.choice([" ", ", ", " - "]), random.choice(["/", ", ", " or ", " / "])
        text = neighbour + gap + first + separator + second
        assert "".join(filter(str.isdigit, mask(text).text)) in ("", neighbour), (text, mask(text).text)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("my card 4111 1111 1111 1111 12/29 failed", "my card [card] 12/29 failed"),
        ("5500-0000-0000-0004 or 378282246310005?", "[card] or [card]?"),
        ("4111111111111111 5500000000000004", "[card] [card]"),
        ("pay DE89 3704 0044 0532 0130 00 today", "pay [account] today"),
        ("iban gb82west12345698765432.", "iban [account]."),
        ("my account number is 31926819", "my account number is [account]"),
        ("sort code 12-34-56 12345678", "sort code [account]"),
        ("tarjeta 12345678", "tarjeta [account]"),
        ("Kontonummer 12345678", "Kontonummer [account]"),
        ("meine Kreditkartennummer: 1234 5678", "meine Kreditkartennummer: [account]"),
        ("我的账号是12345678谢谢", "我的账号是[account]谢谢"),
        ("write to ada.l+bank@mail.example.co.uk.", "write to [email]."),
        ("请发邮件到li@example.cn谢谢你的帮助", "请发邮件到[email]谢谢你的帮助"),
        ("to 用户@例子.公司 please", "to [email] please"),
        ("call +44 20 7946 0958 or (202) 555-0143", "call [phone] or [phone]"),
        ("ring me on 07911 123456", "ring me on [phone]"),
        ("Tel.030 12345678", "Tel.[phone]"),
        ("415-555-2671/415-555-2672", "[phone]/[phone]"),
        ("415-555-2671-415-555-2672", "[phone]-[phone]"),
        ("4012, 8888, 8888, 1881", "[card]"),
        ("加我wechat13812345678", "加我wechat[phone]"),
        ("CA 94107-1234, id 550e8400-e29b-41d4-a716-446655440000", None),
        ("415-555-2671 9 times", "[phone] 9 times"),
        ("mi móvil es 612 34 56 78", "mi móvil es [phone]"),
        ("llámame al 612345678", "llámame al [phone]"),
        ("my card is lost, call 555-2671", "my card is lost, call [phone]"),
        ("order 1234567 of 2024-03-12 cost 1 200 000.50, error 502", None),
        ("on 12.03.2024 at 10:30 I paid $1,250.00 for room 101", None),
        ("from 2024-03-12 - 2024-03-15, or 12/03/2024 14/03/2024", None),
        ("my card expires 12/2029, and the account has €1 250 000", None),
        ("it cost 612 345 678 euros, or 612.345.678,50", None),
        ("I called about order 12345678, ORD-4155552671 and 112-1234567-1234567", None),
        ("discard 12345678 and contact 1234567", None),
    ],
)
def test_personal_data_is_masked_and_other_numbers_stay(text, masked):
    assert mask(text).text == (masked or text)


@pytest.mark.parametrize(
    ("written", "sought"),
    [
        ("+1 (415) 555-2671", "4155552671"),
        ("030 12345678", "+49 30 12345678"),
        ("+31 6 12345678", "0612345678"),
        ("Ada@Example.org", "ada@example.org"),
        ("NL91 ABNA 0417 1643 00", "nl91abna0417164300"),
        ("Konto 1234 5678", "12345678"),
    ],
)
def test_two_spellings_of_a_value_have_a_form_in_common(written, sought):
    assert set().union(*mask(written).values) & forms_of(sought)
