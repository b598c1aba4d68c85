"""Jobs for the sandbox."""

from typing import Annotated, Literal

from pydantic import Field
from redis.asyncio import Redis

from shared.messages.base import Attachment, Message, Text, Value

CONFINEMENT_KEY = "sandbox:confinement"  # empty if jobs can be confined; else why they cannot


async def why_unconfined(redis: Redis) -> str:
    stored = await redis.get(CONFINEMENT_KEY)
    return stored.decode() if isinstance(stored, bytes) else ""


class RunJob(Message):
    """Runs `command` in a fresh folder that holds `files`. Answered with `JobResult`."""

    command: tuple[str, ...]  # `python` is the bot's own, with its libraries
    files: Attachment  # made by `shared.transit.zipped`
    seconds: Annotated[float, Field(gt=0, le=600)]


class FileChange(Value, ser_json_bytes="base64", val_json_bytes="base64"):
    path: Text
    kind: Literal["file", "executable", "link", "special", "deleted"]
    content: bytes = b""  # of a file or an executable


Ending = Literal["exited", "time", "memory", "disk", "not run"]


class JobResult(Value):
    ending: Ending
    status: int | None = None  # if it exited; minus the signal, if one killed it
    output: Text = ""  # both streams, less the middle if too long; or why it was not run
    changes: tuple[FileChange, ...] = ()  # in its folder, Python's and pytest's caches aside
    used: int | None = None  # bytes in its workspace afterwards, if they were counted

    @property
    def succeeded(self) -> bool:
        return self.status == 0
