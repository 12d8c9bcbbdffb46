"""The library's passwords, tokens and session key."""

import hashlib
import hmac
import json
import os
import secrets
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args

from filelock import FileLock
from werkzeug.security import check_password_hash, generate_password_hash

from annotate.errors import NotFoundError, SightwordsError

Role = Literal["operator", "viewer"]
ROLES: tuple[Role, ...] = get_args(Role)

MIN_PASSWORD_LENGTH = 8
MAX_PASSWORD_LENGTH = 1024
TOKEN_PREFIX = "sw_"
"""Lets people and secret scanners tell what a stray token opens."""


@dataclass(frozen=True)
class Token:
    name: str
    role: Role
    created: str
    digest: str


@dataclass(frozen=True)
class Credentials:
    session_key: str = field(default_factory=secrets.token_hex)
    passwords: dict[Role, str] = field(default_factory=dict)
    """Salted scrypt hashes."""
    tokens: list[Token] = field(default_factory=list)

    @property
    def required(self) -> bool:
        return "operator" in self.passwords

    @property
    def locked(self) -> bool:
        """As in a backup: a password is required, and none is right until the operator sets one."""
        return self.passwords.get("operator") == ""

    def role_of_password(self, password: str) -> Role | None:
        for role, hashed in self.passwords.items():
            if check_password_hash(hashed, _normal(password)):
                return role
        return None

    def role_of_token(self, secret: str) -> Role | None:
        digest = _digest(secret)
        return next((token.role for token in self.tokens if hmac.compare_digest(token.digest, digest)), None)

    def stamp(self, role: Role) -> str:
        """What a session remembers of the password that opened it: a new password ends the session."""
        return _digest(self.session_key + self.passwords[role])

    def role_of_stamp(self, stamp: object) -> Role | None:
        roles = (role for role, hashed in self.passwords.items() if hashed)
        return next((role for role in roles if self.stamp(role) == stamp), None)


class CredentialFile:
    """Read anew for every request, so that a running server obeys a change at once."""

    def __init__(self, library_folder: Path) -> None:
        self.path = library_folder / "credentials.json"

    def read(self) -> Credentials:
        try:
            stored = json.loads(self.path.read_bytes())
            tokens = [Token(**token) for token in stored["tokens"]]
            return Credentials(stored["session_key"], dict(stored["passwords"]), tokens)
        except FileNotFoundError:
            return Credentials()
        except (ValueError, KeyError, TypeError):
            raise SightwordsError(
                f"{self.path.name} in the library's folder is damaged. "
                "Delete it, then set the passwords again with `sightwords password`."
            ) from None

    def session_key(self) -> str:
        """Drawn at random and stored the first time that it is asked for."""
        with self._changing() as credentials:
            return credentials.session_key

    def set_password(self, role: Role, password: str) -> None:
        if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
            raise SightwordsError(
                f"A password needs from {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH:,} characters."
            )
        with self._changing() as credentials:
            if role != "operator":
                _need_operator(credentials)
            if credentials.role_of_password(password) not in (None, role):
                raise SightwordsError("The password decides the role, so the two roles cannot share one.")
            credentials.passwords[role] = generate_password_hash(_normal(password))

    def remove_password(self, role: Role) -> None:
        """Without the operator's password the server is for this computer alone, so all else goes too."""
        with self._changing() as credentials:
            if credentials.passwords.pop(role, None) is None:
                raise NotFoundError(f"There is no {role} password.")
            if role == "operator":
                credentials.passwords.clear()
                credentials.tokens.clear()

    def add_token(self, name: str, role: Role) -> str:
        """The new token, of which only a digest is kept."""
        if not name.strip():
            raise SightwordsError("A token needs a name.")
        secret = TOKEN_PREFIX + secrets.token_urlsafe()
        with self._changing() as credentials:
            _need_operator(credentials)
            if any(token.name == name for token in credentials.tokens):
                raise SightwordsError(f"There is a token named {name!r} already.")
            created = datetime.now().isoformat(timespec="seconds")
            credentials.tokens.append(Token(name, role, created, _digest(secret)))
        return secret

    def remove_token(self, name: str) -> None:
        with self._changing() as credentials:
            kept = [token for token in credentials.tokens if token.name != name]
            if kept == credentials.tokens:
                raise NotFoundError(f"There is no token named {name!r}.")
            credentials.tokens[:] = kept

    @contextmanager
    def _changing(self) -> Iterator[Credentials]:
        with FileLock(self.path.with_suffix(".lock")):
            credentials = self.read()
            before = asdict(credentials) if self.path.exists() else None
            yield credentials
            if asdict(credentials) != before:
                self._write(credentials)

    def _write(self, credentials: Credentials) -> None:
        # A temporary file is readable by its owner alone, and the rename is atomic.
        with tempfile.NamedTemporaryFile("w", dir=self.path.parent, delete=False) as file:
            json.dump(asdict(credentials), file, indent=2)
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(self.path)


def _need_operator(credentials: Credentials) -> None:
    if credentials.locked or not credentials.required:
        raise SightwordsError("Set the operator's password first: `sightwords password`.")


def _normal(password: str) -> str:
    """Keyboards and systems differ in how they compose an accented letter."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace").decode()


def _digest(secret: str) -> str:
    """For random secrets, which need no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
