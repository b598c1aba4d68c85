"""The lines of `conversations/YYYY-MM.jsonl`. This is a stored format: see `docs/soul.md`."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from shared.messages.base import Handling

FOLDER = "conversations"
ID = re.compile(rb'"id": ?"([^"]*)"')


def is_conversation_log(name: str) -> bool:
    return name.startswith(f"{FOLDER}/") and name.endswith(".jsonl")


def own_id(line: bytes) -> str | None:
    """Without parsing, so also of a damaged line: a record's own id comes before any other."""
    return found[1].decode(errors="replace") if (found := ID.search(line)) else None


class Words(BaseModel):
    id: int  # of the message in its chat
    text: str
    own: str | None = None  # the person's own words, where the text is more than those


class _Record(BaseModel, hide_input_in_errors=True):
    type: str
    id: str
    at: datetime
    scope: str  # whose memory it is: `owner`, or a guest's id
    chat: str


class ExchangeRecord(_Record):
    type: Literal["exchange"] = "exchange"
    speaker: str = ""
    said: list[Words]
    reply: str
    outcome: str = "answered"
    tier: str | None = None
    handling: Handling | None = None  # None: with no tool and no hearsay


class CorrectionRecord(_Record):
    type: Literal["correction"] = "correction"
    said: Words


class ThreadRecord(_Record):
    type: Literal["thread"] = "thread"


class ImportedRecord(_Record):
    """One message of a chat export. It is never part of a thread."""

    type: Literal["imported"] = "imported"
    speaker: str
    by_owner: bool = False
    text: str


class ErasedRecord(_Record):
    """All that /forget leaves of an imported message."""

    type: Literal["erased"] = "erased"


Record = ExchangeRecord | CorrectionRecord | ThreadRecord | ImportedRecord | ErasedRecord
RECORD: TypeAdapter[Record] = TypeAdapter(Annotated[Record, Field(discriminator="type")])
