import email
import email.policy
import random
from email.message import EmailMessage

import pytest

from intently.mail import MAX_DEPTH, MAX_PARTS, Mail, MailError, read_mail


def mail(text="", subject="Hi", **content):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(text, **content)
    return message


@pytest.mark.parametrize("cte", ["8bit", "base64", "quoted-printable"])
@pytest.mark.parametrize(
    ("charset", "text"),
    [
        ("utf-8", "Grüße 🙏"),
        ("iso-8859-1", "Grüße"),
        ("koi8-r", "привет"),
        ("iso-2022-jp", "注文"),
        ("gb2312", "退款"),
    ],
)
def test_any_charset_and_transfer_encoding(charset, text, cte):
    data = mail(text, f"Re: {text} " * 9 + "!", charset=charset, cte=cte).as_bytes()
    forms = [data, data.replace(b"\n", b"\r\n"), email.message_from_bytes(data, policy=email.policy.default)]
    for form in [*forms, email.message_from_bytes(data)]:
        assert read_mail(form) == Mail(f"Re: {text} " * 9 + "!", text, False)


def test_what_was_never_encoded():
    raw = "Subject: Grüße 注文 =?iso-8859-1?q?f=FCr?=\n =?utf-8?b?IGRpY2g=?=\n\nà 退款\n"
    assert (
        read_mail(raw.encode())
        == read_mail(email.message_from_string(raw))
        == Mail("Grüße 注文 für dich", "à 退款", False)
    )


def test_the_plain_part_is_read_and_no_attachment():
    message = mail("plain")
    message.add_alternative("<p>rich</p>", subtype="html")
    message.add_attachment("cancel it all", filename="a.txt")
    message.add_attachment(mail("forwarded"))
    assert read_mail(message.as_bytes()).text == "plain"
    blank = mail(" ")
    blank.add_alternative("<p>rich</p>", subtype="html")
    assert read_mail(blank).text == "rich"


def test_html_alone():
    html = (
        "<html><head><title>T</title><style>p {}</style></head><body>"
        "<div>Where   is\nmy <b>ord</b>er?<br>Ann &amp; Bo"
        "</div><!-- no --><script>x</script>"
        "<blockquote><p>Old</p></blockquote><table><tr><td>a</td><td>b</table>"
    )
    assert read_mail(mail(html, subtype="html")).text == "Where is my order?\nAnn & Bo\n\n> Old\n\na b"
    assert read_mail(mail("<div>" * 900 + "é" * 70_000, subtype="html")).text == "é" * 70_000
    assert read_mail(mail("", subtype="html")).text == ""


@pytest.mark.parametrize(
    ("header", "automatic"),
    [
        ("Auto-Submitted: auto-replied", True),
        ("auto-submitted: Auto-Generated; x=y", True),
        ("Auto-Submitted: No (a person)", False),
        ("Precedence: list", False),
        ("Content-Type: multipart/report; boundary=b", True),
    ],
)
def test_automatic_mail(header, automatic):
    found = read_mail(f"{header}\nSubject: Grüße\n\n--b\n\nhello\n--b--\n".encode())
    assert found.automatic is automatic
    assert read_mail(found.as_bytes()) == found


def nested(depth):
    return (
        "".join(f"Content-Type: multipart/mixed; boundary=b{n}x\n\n--b{n}x\n" for n in range(depth)) + "\nhi"
    )


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("", "not_a_mail"),
        ("just some words", "not_a_mail"),
        ("Content-Type: text/html\n\n" + "<div>" * 50_000 + "</b>" * 50_000, "too_deep"),
        (nested(5000), "too_deep"),
        ("Content-Type: message/rfc822\n\n" * 5000, "too_deep"),
        ("Content-Type: multipart/mixed; boundary=b\n\n" + "--b\n\nx\n" * (MAX_PARTS + 1), "too_many_parts"),
        ("Subject: x\n" + "\n" * 700_000, "too_large"),
        ("Content-Type: text/plain" + ';"' * 50_000 + "\n\nx", "too_large"),
        ("Content-Type: multipart/mixed; boundary=b\n\nno part", "broken"),
        ("Content-Transfer-Encoding: base64\n\naGVsb", "broken"),
        ("Content-Type: text/plain; charset=punycode\n\nx", "unknown_charset"),
    ],
    ids=range(11),
)
def test_a_refusal_names_its_cause(raw, cause):
    with pytest.raises(MailError) as caught:
        read_mail(raw.encode())
    assert (caught.value.status, caught.value.code, caught.value.facts["cause"]) == (422, "bad_mail", cause)


def test_the_deepest_mail_that_is_allowed():
    assert read_mail(nested(MAX_DEPTH).encode()).text == "hi"


def test_a_damaged_mail_is_read_or_refused():
    message = mail("Grüße", "Grüße", cte="base64")
    message.add_alternative("<p>Grüße</p>", subtype="html")
    message.set_boundary("b")
    rng, outcomes = random.Random(0), set()
    junk = [b"", b"\0", b"\xff", b"\n", b"*", b"*0*=", b"'", b'"', b";", b"=?", b"?=", b"--b\n"]
    for _ in range(2000):
        data = message.as_bytes()
        for _ in range(rng.randint(1, 5)):
            start = rng.randrange(len(data))
            data = data[:start] + rng.choice(junk) + data[start + rng.randint(0, 3) :]
        try:
            found = read_mail(data)
            outcomes.add(b"\0" in (found.subject + found.text).encode())
        except MailError:
            outcomes.add("refused")
    assert outcomes == {False, "refused"}
