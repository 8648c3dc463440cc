"""A connection that notices a frozen server, which TCP cannot: its kernel goes on acknowledging packets."""

import time
from functools import partial
from typing import Any, Self, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout

from intently.errors import Invalid

T = TypeVar("T")

SILENT_SECONDS = 1
PROBE_SECONDS = 2


class Frozen(psycopg.OperationalError, TimeoutError):
    pass


class ProbingConnection(psycopg.Connection[Any]):
    """A statement may take any time, such as to wait for a lock, as long as the server answers others."""

    _is_probe = False
    _connect_again: "partial[Self]"

    @classmethod
    def open(cls, *arguments: Any, **options: Any) -> Self:
        # Behind a pooler such as PgBouncer, the next transaction may run where a statement was not prepared.
        options = {"prepare_threshold": None, **options}
        connection = cls.connect(*arguments, **options)
        if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
            connection.close()
            raise Invalid(
                f"The database's encoding is {encoding}, which cannot hold every text. "
                "Make one with `createdb --encoding UTF8 --template template0`."
            )
        connection._connect_again = partial(cls.connect, *arguments, **options)
        return connection

    def wait(self, gen: PQGen[T], *arguments: Any, **options: Any) -> T:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, steps: PQGen[T]) -> PQGen[T]:
        """psycopg resumes this ten times a second, with no `ready` if nothing has come."""
        patience, heard_at = PROBE_SECONDS if self._is_probe else SILENT_SECONDS, time.monotonic()
        try:
            wanted = next(steps)
            while True:
                ready = yield wanted
                if ready or time.monotonic() - heard_at > patience:
                    if not ready and (self._is_probe or not self._server_answers()):
                        self.close()
                        raise Frozen("the server has stopped answering")
                    heard_at = time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as finished:
            result: T = finished.value
            return result

    def _server_answers(self) -> bool:
        try:
            with self._connect_again(autocommit=True) as probe:
                probe._is_probe = True
                probe.execute("SELECT 1")  # a pooler in front of it would accept the connection by itself
        except (ConnectionTimeout, Frozen):
            return False
        except psycopg.OperationalError:
            pass  # a refusal, such as of one connection too many, is an answer
        return True
