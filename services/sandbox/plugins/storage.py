"""A plugin's storage: one JSON file for each scope."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import Field

from shared.files import replace_file
from shared.home import Home
from shared.messages.base import Value

_CALLS_REMEMBERED = 20


class Stored(Value, extra="forbid"):
    data: dict[str, Any] = Field(default_factory=dict)
    # Of the latest calls that changed the data. One that comes again gets its reply again.
    replies: dict[str, str] = Field(default_factory=dict)

    def after(self, call: str, reply: str, data: dict[str, Any]) -> "Stored":
        replies = [*self.replies.items(), (call, reply)]
        return Stored(data=data, replies=dict(replies[-_CALLS_REMEMBERED:]))


class Shelf:
    def __init__(self, home: Home, plugin: str, scope: str) -> None:
        self.path = home.plugin_storage / plugin / f"{quote(scope, safe='')}.json"

    def read(self) -> Stored:
        """Raises ValueError if the file is damaged."""
        try:
            return Stored.model_validate_json(self.path.read_bytes())
        except FileNotFoundError:
            return Stored()

    def write(self, stored: Stored) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(self.path, stored.model_dump_json().encode(), mode=0o644)


def folder_of(home: Home) -> Path:
    return home.sandbox / "plugins"
