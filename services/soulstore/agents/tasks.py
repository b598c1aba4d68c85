"""A task: one piece of work, with one budget, on its way from agent to agent."""

from itertools import takewhile
from typing import Literal

from pydantic import Field

from services.soulstore.agents import staff
from services.soulstore.agents.definition import Agent
from services.soulstore.memory.notes import Entry
from services.soulstore.notebooks import Notebook
from services.soulstore.soul import Soul

MOST_STEPS = 10  # enough for the shipped pipeline with two returns
NOT_FOR_THE_PUBLIC = "An agent that had it could see private things, so it cannot be published."
_LEAST_USD = 0.001  # that a step could do with

State = Literal["open", "paused", "done", "stopped", "cancelled"]


class Task(Entry):
    number: int
    brief: str
    budget_usd: float
    path: tuple[str, ...] = Field(min_length=1)  # every agent that it was given to
    is_scheduled: bool = False
    state: State = "open"
    why: str = ""  # it stopped, or waits
    told: tuple[str, ...] = ()  # the waits that the owner has heard of
    spent_usd: float = 0
    papers: dict[str, str] = Field(default_factory=dict)  # each agent's latest answer, oldest first
    author: str = ""  # whose paper is the work
    sources: tuple[str, ...] = ()
    used_the_web: bool = False
    is_private: bool = False  # an agent that had it could see private things

    @property
    def agent(self) -> str:
        return self.path[-1]

    @property
    def step(self) -> str:
        """The name of its latest duty."""
        return f"task:{self.id}:{len(self.path)}"

    @property
    def work(self) -> str:
        return self.papers.get(self.author, "")

    @property
    def last_to_answer(self) -> str:
        return next(reversed(self.papers), "")

    @property
    def is_over(self) -> bool:
        return self.state not in ("open", "paused")

    @property
    def left_usd(self) -> float:
        return self.budget_usd - self.spent_usd

    def but(self, **changes: object) -> "Task":
        return self.model_copy(update=changes)

    def handed_to(self, name: str) -> "Task":
        return self.but(path=(*self.path, name), state="open", why="")


BOOK = Notebook("tasks.jsonl", Task)


def find(soul: Soul, key: str) -> Task | None:
    known = BOOK.entries(soul)
    number = key.removeprefix("#")
    return known.get(key) or next((t for t in known.values() if str(t.number) == number), None)


def unfinished(soul: Soul) -> list[Task]:
    return [task for task in BOOK.entries(soul).values() if not task.is_over]


def fails_as_before(soul: Soul, task: Task) -> bool:
    """Whether its schedule has stopped for the same reason since the last run that worked."""
    runs = (
        each
        for each in sorted(BOOK.entries(soul).values(), key=lambda each: -each.number)
        if each.number < task.number and each.path[0] == task.path[0]
    )
    failed = takewhile(lambda each: each.state != "done", runs)
    return task.is_scheduled and any(each.is_scheduled and each.why == task.why for each in failed)


def new(soul: Soul, task_id: str, agent: Agent, brief: str) -> Task:
    return Task(
        id=task_id,
        timestamp=soul.clock.now(),
        number=max((task.number for task in BOOK.entries(soul).values()), default=0) + 1,
        brief=brief or agent.task,
        budget_usd=agent.budget,
        path=(agent.name,),
    )


def objection(soul: Soul, task: Task, to: str) -> str | None:
    """Why the task cannot be handed to this agent, whoever asks."""
    giver, taker = staff.find(soul, task.last_to_answer), staff.find(soul, to)
    if isinstance(giver, str) or to not in giver.hands_to:
        return f"{task.last_to_answer or task.agent} may not hand it to that agent."
    if isinstance(taker, str):
        return f"It cannot go to {to}. {taker}"
    if len(task.path) >= MOST_STEPS:
        return f"It has had {MOST_STEPS} steps, which is the limit."
    if task.left_usd < _LEAST_USD:
        return out_of_money(task)
    if task.is_private and taker.output == "post":
        return NOT_FOR_THE_PUBLIC
    if task.is_private and taker.reads_the_web and not taker.sees_private_things:
        return f"It may hold private things, and {to} reads the web."
    return None


def out_of_money(task: Task) -> str:
    return f"Its budget of ${task.budget_usd:.2f} does not pay for more."
