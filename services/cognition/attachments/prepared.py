"""A file as the model gets it."""

import base64
from dataclasses import dataclass
from typing import Any


class Unreadable(Exception):
    """Its text is the reason, for the person."""


@dataclass(frozen=True)
class Prepared:
    block: dict[str, Any] | None = None
    tokens: int = 0
    caveat: str = ""  # what the person should know: why there is no block, or what it lacks
    is_data: bool = False  # no fault in it, but only a program can read it
    advice: str = ""  # about such data, even if the workspace has it

    @property
    def size(self) -> int:
        return len(self.block["source"]["data"]) if self.block and "source" in self.block else 0


def encoded(kind: str, media_type: str, content: bytes) -> dict[str, Any]:
    data = base64.b64encode(content).decode()
    return {"type": kind, "source": {"type": "base64", "media_type": media_type, "data": data}}
