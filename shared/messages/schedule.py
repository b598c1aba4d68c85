"""Timed work. A service sets its jobs at every start, and is sent `JobDue` for each."""

from datetime import time
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from shared.messages.base import Chat, Message, Person, Value

REMINDER_JOB = "reminder:"  # and its id


class Once(Value):
    kind: Literal["once"] = "once"
    at: AwareDatetime


class Daily(Value):
    kind: Literal["daily"] = "daily"
    at: time  # in the owner's zone


class Task(Value):
    """Work for the model. It gets a background ticket, if one may be opened."""

    purpose: str
    person: Person
    chat: Chat
    exploring: bool = False
    waits: bool = True  # for a ticket; otherwise it is due on time, without one
    cap_usd: float | None = None  # if less than background work's share of the day
    tools: tuple[str, ...] | None = None  # None: all that a background ticket may use


class _AboutJob(Message):
    name: str

    @property
    def lane(self) -> str:
        return "jobs"


class SetJob(_AboutJob):
    when: Annotated[Once | Daily, Field(discriminator="kind")]
    task: Task | None = None
    repeatable: bool = False  # it fires each time that it is set: its service drops the repeats


class CancelJob(_AboutJob):
    pass


class OpenTicket(_AboutJob):
    """For work due now. It closes any earlier ticket of this name. Answered with `Opened`."""

    task: Task


class Opened(Value):
    ticket: str | None = None  # None: not now


class CloseTicket(_AboutJob):
    pass
