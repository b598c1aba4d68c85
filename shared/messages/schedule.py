"""Timed work. A service sets its jobs at every start, and is sent `JobDue` for each."""

from datetime import time
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from shared.messages.base import Chat, Message, Person, Value


class Once(Value):
    kind: Literal["once"] = "once"
    at: AwareDatetime


class Daily(Value):
    kind: Literal["daily"] = "daily"
    at: time  # in the owner's zone


class Task(Value):
    """Work for the model. It gets a background ticket, and waits while none may be opened."""

    purpose: str
    person: Person
    chat: Chat
    exploring: bool = False


class _AboutJob(Message):
    name: str

    @property
    def lane(self) -> str:
        return "jobs"


class SetJob(_AboutJob):
    when: Annotated[Once | Daily, Field(discriminator="kind")]
    task: Task | None = None


class CancelJob(_AboutJob):
    pass
