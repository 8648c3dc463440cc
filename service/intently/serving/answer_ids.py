"""An answer's id carries what feedback needs to know of it, so that any replica can take that.

It is signed, or a caller could give feedback on answers that never were.
"""

import base64
import hashlib
import hmac
import secrets
import struct
import time
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple, Self

from intently.errors import Invalid

_LAYOUT = struct.Struct(">qQQH")
_SIGNATURE_BYTES = 16  # with the fields, a multiple of three, which base64 need not pad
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
    def verified(cls, text: str, key: bytes) -> Self:
        with suppress(ValueError, struct.error):
            answer = cls.unverified(text)
            if hmac.compare_digest(answer.signed(key), text):
                return answer
        raise Invalid("id: it is not the `id` of an answer. Send it whole.", code="bad_answer_id")

    @classmethod
    def unverified(cls, text: str) -> Self:
        return cls(*_LAYOUT.unpack_from(base64.urlsafe_b64decode(text)))

    @property
    def day(self) -> date:
        return _EPOCH + timedelta(days=self.days)

    def signed(self, key: bytes) -> str:
        fields = _LAYOUT.pack(*self)
        signature = hashlib.blake2b(fields, key=key, digest_size=_SIGNATURE_BYTES).digest()
        return base64.urlsafe_b64encode(fields + signature).decode()
