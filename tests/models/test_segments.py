from random import Random

import pytest

from intently_models.text.segments import lay_out

OLD = "Please cancel it."


def kinds(text, **options):
    layout = lay_out(text, 384, **options)
    return {
        " ".join(layout.visible[slice(*span)].split()): kind for own in layout.windows for span, kind in own
    }


@pytest.mark.parametrize(
    "earlier",
    [
        f"On 3 June 2024, Ada wrote:\n> {OLD}",
        f"From: Ada\nSent: Monday\nSubject: money\n\n{OLD}",
        f"Van: Ada <ada@example.nl>\nVerzonden: maandag\nAan: Bo\n\n{OLD}",
        f"差出人: Ada\n送信日時: 2024年6月3日 10:12\n\n{OLD}",
        f"<div><hr><b>De :</b> Ada<br><b>Envoyé :</b> lundi 10:12<br></div><p>{OLD}</p>",
        f"<blockquote><p>{OLD}</p></blockquote>",
    ],
)
def test_an_earlier_mail_is_a_quote_in_any_language(earlier):
    found = kinds(f"Send the bill.\n\n{earlier}")
    assert (found["Send the bill."], found[OLD]) == ("body", "quote")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f"From: 12 Mill Lane\nTo: 4 Station Road\n{OLD}", "body"),
        (f"From: ada@example.com\nTo: bo@example.com\n\n{OLD}", "body"),
        (f"On 3 June 2024, Ada wrote:\n> hello\n\n{OLD}", "body"),
        (f"Subject: Re: {OLD}\n\nhello", "subject"),
        (f"hello\n-- \n{OLD}", "signature"),
        (f"hello\n```\n{OLD}\n```", "code"),
        (f"fyi\n\n---------- Forwarded message ---------\nFrom: Ada\n\n{OLD}", "forward"),
    ],
)
def test_layout_gives_a_sentence_its_kind(text, kind):
    assert kinds(text)[OLD] == kind


def test_a_subject_that_was_sent_apart_is_a_segment():
    assert kinds("Re: My bill\nIt is wrong.", subject_length=12) == {
        "My bill": "subject",
        "It is wrong.": "body",
    }


def test_no_word_is_left_out_and_every_window_fits():
    pieces = [
        "word ",
        "Mr. Li. ",
        "é" * 70,
        "?! ",
        "\n",
        "\n\n",
        "\n> ",
        "\n-- \n",
        "\nTo: a@b\n",
        "\n```\n",
        "好。",
        "." * 90,
    ]
    for seed in range(300):
        text = "x" + "".join(Random(seed).choices(pieces, k=seed % 60))
        visible, windows = lay_out(text, 120)
        assert len(visible) == len(text)
        read = [[visible[slice(*segment.span)] for segment in window] for window in windows]
        assert all(len(" ".join(own).encode()) <= 120 for own in read)
        assert "".join("".join(map("".join, read)).split()) == "".join(text.replace(">", "").split())
