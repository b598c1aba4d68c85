"""The owner's agents, their tasks, and what those would like to publish."""

from typing import Literal

from shared.messages.base import Message, Text, Value
from shared.messages.duties import Order
from shared.messages.paging import Page
from shared.messages.soul import Done, SoulCommand, SoulQuery
from shared.messages.turns import ForTicket
from shared.tiers import Tier

AGENT = "agent "  # and its name: the purpose of its tickets
AGENTS, TASKS, PUBLISH = "agents", "tasks", "publish"  # the verbs of buttons
POST_CHARACTERS = 4000

# What an agent's answer is: the work itself, a note on it, its title, or a post about it.
Output = Literal["text", "review", "title", "post"]
Place = Literal["channel", "blog"]


class Sheet(Page):
    """The answer to every command and query here that names no other."""

    markdown: bool = False


class ListAgents(SoulQuery):
    page: int = 1


class ShowAgent(SoulQuery):
    name: Text


class TryAgent(SoulQuery):
    """Answered with `Described`."""

    name: Text
    text: Text


class ReadAgent(ForTicket):
    """Answered with `Described`: its file, or else the list of agents."""

    name: Text


class Described(Done):
    text: str = ""


class SaveAgent(SoulCommand):
    name: Text
    text: Text


class ScheduleAgent(SoulCommand):
    name: Text
    words: Text  # `off`, or a schedule and perhaps a task


class ChangeAgent(SoulCommand):
    name: Text
    change: Literal["pause", "resume", "remove"]


class StartTask(SoulCommand):
    id: str  # one that is sent again starts once
    agent: Text
    brief: Text


class ListTasks(SoulQuery):
    page: int = 1


class ShowTask(SoulQuery):
    task: Text  # here and below, its number or its id
    part: Literal["show", "result", "channel", "blog"]


class ChangeTask(SoulCommand):
    task: Text
    change: Literal["pause", "resume", "cancel"]


class HandOn(SoulCommand):
    task: Text
    to: Text


class Approval(SoulCommand):
    task: Text
    place: Place
    token: Text  # stands for the exact text that the owner was shown


class Claim(Approval):
    """Uses the approval up. Answered with `Claimed`."""


class Claimed(Value):
    refusal: Sheet | None = None
    title: str = ""
    text: str = ""


class Unclaim(Approval):
    """Nothing went out, so the approval is good again. Answered with `Done`."""


class MarkPublished(Approval):
    """Answered with `Done`."""

    where: str


class Paper(Value):
    by: str
    text: Text


class DoStep(Order):
    agent: str
    tier: Tier
    output: Output
    instructions: str
    brief: str  # the owner's words
    papers: tuple[Paper, ...] = ()  # the latest of each agent that has had the task, oldest first
    sources: tuple[str, ...] = ()
    may_hand_to: tuple[Paper, ...] = ()  # each with its role


class StepDone(Value):
    text: Text  # empty if it has nothing to say
    sources: tuple[Text, ...] = ()
    hand_to: Text = ""
    is_cut_off: bool = False


COMMANDS: tuple[type[Message], ...] = (
    ListAgents, ShowAgent, TryAgent, SaveAgent, ScheduleAgent, ChangeAgent,
    StartTask, ListTasks, ShowTask, ChangeTask, HandOn, Claim, Unclaim, MarkPublished,
)  # fmt: skip
