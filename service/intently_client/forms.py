"""The forms of a query, as the fields of a request."""

import base64
from collections.abc import Mapping, Sequence
from email.message import Message
from typing import Any

from pydantic_core import to_jsonable_python

# A text, `{text, subject}`, chat messages in OpenAI's shape, or a mail: parsed, or as its bytes.
Query = str | Mapping[str, Any] | Sequence[Any] | Message | bytes


def query_fields(query: Query) -> dict[str, Any]:
    if isinstance(query, Message | bytes):
        query = {"mail": query}
    elif isinstance(query, list | tuple):
        query = {"messages": query}
    elif not isinstance(query, Mapping):
        return {"text": query}
    fields = dict(query)
    if isinstance(mail := fields.get("mail"), Message | bytes):
        fields["mail"] = base64.b64encode(_mail_bytes(mail)).decode()
    if "messages" in fields:  # an SDK's own message objects are pydantic models
        fields["messages"] = to_jsonable_python(fields["messages"], exclude_none=True)
    return fields


def _mail_bytes(mail: Message | bytes) -> bytes:
    try:
        return bytes(mail)
    except UnicodeEncodeError:  # it was parsed from a string, and holds characters in place of bytes
        return str(mail).encode()
