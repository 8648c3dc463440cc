"""From each form in which a query may come to the engine's `Query`."""

import base64
from collections.abc import Mapping, Sequence
from email.message import Message
from typing import NamedTuple

from intently.conversation import turns_of
from intently.errors import Invalid
from intently.mail import Mail, MailError, read_mail
from intently.spans import with_spans_as_sent
from intently.text import check_lengths, is_blank, normalize
from intently_models.engine import Answer, Query, Turn

FORMS = ({"text"}, {"text", "subject"}, {"subject"}, {"messages"}, {"mail"})


class SentQuery(NamedTuple):
    query: Query  # its texts are clean
    sent: str  # the text as it came, in which an answer's spans count
    sent_turns: tuple[str, ...] = ()  # and each of the earlier turns
    is_mail: bool = False

    def restore(self, answer: Answer) -> Answer:
        """The engine's answer, with spans that count in what was sent, and with a mail's decoded text."""
        shown = with_spans_as_sent(answer, self.sent, self.query.text)
        for turn, sent in zip(self.query.earlier, self.sent_turns, strict=True):
            if turn.index == answer.turn:
                earlier = with_spans_as_sent(answer, sent, turn.text)
                both = zip(earlier.intents or (), shown.intents or (), strict=True)
                intents = shown.intents and [old if old.span == earlier.span else new for old, new in both]
                shown = earlier.model_copy(update={"intents": intents})
        return shown.model_copy(update={"text": self.sent}) if self.is_mail else shown


def read_listed_query(item: object, max_length: int, list_name: str, index: int) -> SentQuery:
    """As `read_query`, with the item's place in any error."""
    try:
        return read_query(item, max_length)
    except Invalid as error:
        detail = f"{list_name}[{index}]: {error.detail.removeprefix('text: ')}"
        raise Invalid(detail, None, code=error.code, index=index, **error.facts) from None


def read_query(item: object, max_length: int) -> SentQuery:
    """A text, chat messages, a mail, or `{text, subject}`, `{messages}` or `{mail}`. Raises `Invalid`."""
    if isinstance(item, SentQuery):
        return item
    if isinstance(item, Message | bytes):
        item = read_mail(item)
    if isinstance(item, Mail):
        return _text_query(item.text, item.subject, max_length, item.automatic)._replace(is_mail=True)
    if isinstance(item, list | tuple):
        return _conversation_query(item, max_length)
    if not isinstance(item, Mapping):
        return _text_query(item, None, max_length)
    fields = {key: value for key, value in item.items() if value is not None}
    if not fields:
        raise Invalid("text: it is required, unless `messages` or `mail` is sent.")
    if fields.keys() not in FORMS:
        raise Invalid("Send one of `text` (with a `subject`, if there is one), `messages` and `mail`.")
    if "mail" in fields:
        return read_query(_from_base64(fields["mail"]), max_length)
    if "messages" not in fields:
        return _text_query(fields.get("text", ""), fields.get("subject"), max_length)
    if not isinstance(fields["messages"], list | tuple):
        raise Invalid(f"messages: it should be a list, not {type(fields['messages']).__name__}.")
    return _conversation_query(fields["messages"], max_length)


def _text_query(text: object, subject: object, max_length: int, automatic: bool = False) -> SentQuery:
    clean, clean_subject = (
        _clean("text", text, max_length),
        _clean("subject", "" if subject is None else subject, max_length),
    )
    if not (clean or clean_subject or automatic):
        raise Invalid("text: the text is blank; send at least one visible character.", cause="blank_text")
    return SentQuery(Query(clean, subject=clean_subject or None, automatic=automatic), str(text))


def _conversation_query(messages: Sequence[object], max_length: int) -> SentQuery:
    turns = turns_of(messages)
    *earlier, last = (
        Turn(role, _clean(f"messages[{index}]", text, max_length), index) for role, text, index in turns
    )
    *sent_turns, sent = (text for _, text, _ in turns)
    return SentQuery(Query(last.text, earlier=tuple(earlier), turn=last.index), sent, tuple(sent_turns))


def _clean(name: str, text: object, max_length: int) -> str:
    """Empty if it is blank."""
    if not isinstance(text, str):
        raise Invalid(f"{name}: it should be a string, not {type(text).__name__}.")
    try:
        clean = "" if is_blank(text) else normalize(text)
    except ValueError as error:
        raise Invalid(f"{name}: {error}.") from None
    check_lengths([clean], max_length)
    return clean


def _from_base64(mail: object) -> bytes:
    try:
        return (
            mail if isinstance(mail, bytes) else base64.b64decode("".join(str(mail).split()), validate=True)
        )
    except ValueError:
        raise MailError("not_base64", "`mail` is not valid base64.") from None
