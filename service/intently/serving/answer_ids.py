"""An answer's id carries what feedback needs to know of it, so that any replica can take that."""

import base64
import secrets
import struct
import time
from datetime import date, timedelta
from typing import NamedTuple, Self

from intently.errors import Invalid

_LAYOUT = struct.Struct(">qQQH")
_EPOCH = date(1970, 1, 1)


class AnswerId(NamedTuple):
    nonce: int
    project_id: int
    class_id: int  # of its label, or 0
    days: int  # since 1970, in UTC

    @classmethod
    def new(cls, project_id: int, class_id: int) -> Self:
        return cls(secrets.randbits(63), project_id, class_id, int(time.time() // 86_400))

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls(*_LAYOUT.unpack(base64.b64decode(f"{text}=", "-_", validate=True)))
        except (ValueError, struct.error):
            raise Invalid(
                "id: it is not the `id` of an answer. Send it whole.", code="bad_answer_id"
            ) from None

    @property
    def day(self) -> date:
        return _EPOCH + timedelta(days=self.days)

    def __str__(self) -> str:
        return base64.urlsafe_b64encode(_LAYOUT.pack(*self)).decode().rstrip("=")
