"""Who may do what: scopes, keys, and the rule for a server that has no key."""

import hmac
import ipaddress
from dataclasses import dataclass
from enum import StrEnum

from intently.errors import Forbidden, Invalid, Unauthorized
from intently.schemas.common import DEFAULT_PROJECT
from intently.settings import Settings
from intently.store import keys
from intently.store.database import Database


class Scope(StrEnum):
    """Each includes those before it."""

    CLASSIFY = "classify"
    WRITE = "write"
    ADMIN = "admin"


_RANKS = {scope: rank for rank, scope in enumerate(Scope)}


@dataclass(frozen=True)
class Caller:
    scope: Scope
    project: str | None = None  # none is every project
    name: str | None = None  # of its key

    def require(self, scope: Scope, action: str = "This route") -> None:
        if _RANKS[self.scope] < _RANKS[scope]:
            raise Forbidden(
                f"{action} needs the scope '{scope}', and the key has '{self.scope}'. "
                f"Make one with `intently keys create --scope {scope}`.",
                code="scope_too_small",
                needed=scope,
                scope=self.scope,
            )

    def choose_project(self, name: str | None) -> str:
        if name and self.project not in (None, name):
            raise Forbidden(
                f"The key is for the project {self.project!r} alone. Use another for {name!r}.",
                code="wrong_project",
                project=self.project,
            )
        return name or self.project or DEFAULT_PROJECT


_ADMIN = Caller(Scope.ADMIN)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Keyring:
    """The keys' hashes, in memory, so that a request never waits to be let in. The service refreshes it."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._host = settings.host
        self._on_loopback = is_loopback(settings.host)
        self._admin_hash = keys.hash_secret(settings.api_key.get_secret_value()) if settings.api_key else b""
        self._keys: dict[str, tuple[bytes, Caller]] = {}
        self.refresh()

    def refresh(self) -> None:
        with self._database.read() as connection:
            stored, self._locked = keys.every(connection), keys.is_locked(connection)
        self._keys = {
            key.id: (key.secret_hash, Caller(Scope(key.scope), key.project, key.name)) for key in stored
        }

    @property
    def is_open(self) -> bool:
        """Revoking the last key shuts everyone out, rather than letting everyone in."""
        return self._on_loopback and not self._admin_hash and not self._keys and not self._locked

    def check_host(self) -> None:
        if not (self._on_loopback or self._admin_hash or self._keys):
            raise Invalid(
                f"With no key, the server listens on loopback only, and {self._host!r} is beyond it. "
                "Set INTENTLY_API_KEY to a long random secret, or run `intently keys create`."
            )

    def identify(self, secret: str | None) -> Caller:
        if self.is_open:
            return _ADMIN
        if not self._keys and not self._admin_hash:
            raise Unauthorized(
                "This server needs a key, and its last one was revoked. Its operator can run "
                "`intently keys create`, or `intently keys unlock`.",
                code="key_wrong" if secret else "",
            )
        if not secret:
            raise Unauthorized("This route needs a key. Send it as `Authorization: Bearer KEY`.")
        given = keys.hash_secret(secret)
        if hmac.compare_digest(given, self._admin_hash):
            return _ADMIN
        stored = self._keys.get(keys.id_in(secret))
        if stored and hmac.compare_digest(given, stored[0]):
            return stored[1]
        raise Unauthorized(
            "The key is wrong, or was revoked. Check it against `intently keys list`.", code="key_wrong"
        )
