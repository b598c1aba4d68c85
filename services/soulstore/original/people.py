"""What the original knew about each of its users, as facts. It lets nobody in."""

import hashlib
import json
import shutil
import sqlite3
import textwrap
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, Field, PositiveInt

from services.soulstore import documents as files
from services.soulstore.backups.parcel import Arrival, Parcel
from services.soulstore.memory.facts import FACTS, FactRecord
from shared.messages.base import OWNER, Text
from shared.messages.memory import FACT_CHARACTERS

USERS = "users.json"
DATABASE, USERS_OF_DATABASE = "data/bot.db", "data/bot.db.users.json"  # beside the soul


@dataclass(frozen=True)
class Owner:
    known: int | None  # by the settings or by pairing
    claimed: int | None  # with --me


class _User(BaseModel):
    name: Text | None = None
    last_seen: files.Moment = Field(None, alias="lastSeen")
    facts: list[Text] | None = None


class _Users(BaseModel):
    users: dict[PositiveInt, _User] = Field(default_factory=dict)


def read_database(path: Path) -> bytes:
    """Its users in the shape of users.json. Opening it can change it, so a copy is opened."""
    with TemporaryDirectory() as folder:
        for part in path.parent.glob(f"{path.name}*"):
            if part.name in (path.name, f"{path.name}-wal"):
                shutil.copyfile(part, Path(folder, part.name))
        try:
            with closing(sqlite3.connect(Path(folder, path.name))) as database:
                rows = database.execute("SELECT id, name, last_seen, facts FROM users")
                users: dict[Any, Any] = {
                    user: {"name": name, "lastSeen": seen, "facts": json.loads(facts or "[]")}
                    for user, name, seen, facts in rows
                }
            return json.dumps({"users": users}).encode()
        except (sqlite3.Error, ValueError, TypeError) as error:
            raise ValueError(
                f"cannot read the users in {path} ({error}); move it away to import without them"
            ) from None


def take(parcel: Parcel, owner: Owner, now: datetime, arrival: Arrival) -> None:
    database = parcel.read_beside(USERS_OF_DATABASE)
    # The database is the newer, and a fact that it has dropped should not come back.
    users = _users(USERS, parcel.read(USERS)) | _users(DATABASE, database)
    if database is None:
        arrival.report.append(
            f"Missing: ../{DATABASE}, where later versions keep their users. "
            "It is read when you import a soul folder that lies beside it."
        )
    _check_owner(users, owner)
    facts: list[FactRecord] = []
    for user_id, user in users.items():
        is_owner = user_id in (owner.known, owner.claimed)
        if new := _facts(user, OWNER if is_owner else str(user_id), facts, now):
            whose = "you" if is_owner else f"user {user_id}, who gains no access by this"
            arrival.report.append(f"Took: facts about {whose} ({len(new)}).")
            facts += new
    if facts:
        arrival.files[FACTS] = b"".join(map(files.as_line, facts))


def _users(name: str, content: bytes | None) -> dict[int, _User]:
    try:
        return {} if content is None else files.parse(_Users, content).users
    except (ValueError, RecursionError):
        raise ValueError(f"{name} is damaged; mend it, or move it away to do without") from None


def _check_owner(users: dict[int, _User], owner: Owner) -> None:
    """Under their own id, the owner's facts would never reach the owner."""
    choices = ", ".join(f"{user_id} ({user.name!r})" for user_id, user in users.items())
    if owner.claimed and users and owner.claimed not in users:
        raise ValueError(f"that soul has no user {owner.claimed}; it has {choices}")
    if not (owner.known or owner.claimed) and any(user.facts for user in users.values()):
        raise ValueError(f"say which of its users is you, with --me ID: {choices}")


def _facts(user: _User, scope: str, earlier: list[FactRecord], now: datetime) -> list[FactRecord]:
    known = {fact.text for fact in earlier if fact.scope == scope}
    pieces = (piece for fact in user.facts or () for piece in _in_pieces(fact))
    return [
        FactRecord(
            id=hashlib.sha256(f"import {scope} {text}".encode()).hexdigest()[:16],
            at=(user.last_seen or now).astimezone(UTC),
            scope=scope,
            number=number,
            text=text,
            source="import",
        )
        for number, text in enumerate(
            (text for text in dict.fromkeys(pieces) if text not in known), len(known) + 1
        )
    ]


def _in_pieces(fact: str) -> list[str]:
    return textwrap.wrap(" ".join(fact.split()), FACT_CHARACTERS)
