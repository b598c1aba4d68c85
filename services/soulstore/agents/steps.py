"""One step of a task, as a duty. The worker answers; what follows from that is decided here."""

import re
from dataclasses import dataclass

from services.soulstore.agents import publications, reports, staff, tasks
from services.soulstore.agents.definition import Agent
from services.soulstore.agents.tasks import BOOK, Task
from services.soulstore.duties.duty import Deed, Duty, Outcome
from services.soulstore.soul import Soul
from shared.messages.agents import AGENT, POST_CHARACTERS, DoStep, Paper, Sheet, StepDone
from shared.messages.base import Message, Notice
from shared.messages.turns import Obstacle
from shared.streams import SOUL_NOTICES, Stream
from shared.unseen import is_hidden

_PAPER_CHARACTERS, _MOST_SOURCES = 24_000, 20
_ADDRESS = re.compile(r"https?://[\w:/?#@!$&+,;=%~.-]{1,500}", re.ASCII)
_CUT_OFF = "The answer was cut off by its length, its budget or its number of tool calls."
_TOLD_ONCE = "Its schedule goes on. I won't repeat this until a run has worked; /tasks lists them."


def duty_for(soul: Soul, task: Task) -> Duty:
    name, agent = task.step, staff.find(soul, task.agent)
    if isinstance(agent, str):
        return Duty(f"{name}:void", "task", lambda soul, _: _stop(soul, task, agent))
    step = Step(task, agent)
    return Duty(
        name,
        AGENT + agent.name,
        step.finish,
        step.order,
        give_up=step.give_up,
        wait=step.wait,
        tools=agent.ticket_tools,
        cap_usd=min(task.left_usd, agent.budget),
    )


@dataclass(frozen=True)
class Step:
    task: Task
    agent: Agent

    def order(self, soul: Soul, ticket: str) -> DoStep:
        task, agent = self.task, self.agent
        takers = [staff.find(soul, name) for name in agent.hands_to if not agent.asks_first]
        return DoStep(
            ticket=ticket,
            agent=agent.name,
            tier=agent.tier,
            output=agent.output,
            instructions=agent.instructions,
            brief=task.brief,
            papers=tuple(Paper(by=by, text=text) for by, text in task.papers.items()),
            sources=task.sources,
            may_hand_to=tuple(
                Paper(by=a.name, text=a.role) for a in takers if isinstance(a, Agent)
            ),
        )

    def finish(self, soul: Soul, outcome: Outcome) -> Deed:
        done, agent = StepDone.model_validate(outcome.result), self.agent
        text = "".join(c for c in done.text[:_PAPER_CHARACTERS] if not is_hidden(c)).strip()
        task, is_silent = self._paid(soul, outcome), agent.output == "text" and not text
        task = task if is_silent else self._with(task, text, done)  # an earlier draft stays
        if done.is_cut_off or len(done.text) > _PAPER_CHARACTERS:
            return _stop(soul, task, _CUT_OFF)
        if agent.output == "post":
            return _offer(soul, task, text)
        if is_silent:
            nothing = Sheet(text=f"Task {task.number}: {agent.name} has nothing to report.")
            return _deed(task.but(state="done"), *[nothing] * (not task.is_scheduled))
        deed = _go_on(soul, task, "" if agent.asks_first else done.hand_to)
        if agent.output == "title" and task.work:
            entry = publications.BOOK.lines(publications.filed(soul, task, text))
            return Deed(append={**deed.append, **entry}, send=deed.send)
        return deed

    def give_up(self, soul: Soul, outcome: Outcome) -> Deed:
        task = self._paid(soul, outcome)
        if outcome.obstacle is not Obstacle.TURN_CAP:
            why = reports.FAILURES.get(outcome.obstacle or Obstacle.BROKEN, reports.BROKE)
        elif self.agent.budget < self.task.left_usd:
            why = f"That agent's budget of ${self.agent.budget:.2f} does not pay for its step."
        else:
            why = tasks.out_of_money(task)
        return _stop(soul, task, why)

    def wait(self, soul: Soul, obstacle: Obstacle) -> Deed:
        task, why = self._current(soul), reports.WAITS[obstacle]
        if why in task.told:
            return Deed()
        waiting = task.but(why=f"It has had to wait. {why}", told=(*task.told, why))
        return _deed(waiting, Sheet(text=f"Task {task.number} waits. {why}"))

    def _current(self, soul: Soul) -> Task:
        return BOOK.entries(soul).get(self.task.id, self.task)

    def _paid(self, soul: Soul, outcome: Outcome) -> Task:
        task = self._current(soul)
        return task.but(spent_usd=task.spent_usd + outcome.usd, why="")

    def _with(self, task: Task, text: str, done: StepDone) -> Task:
        agent = self.agent
        found = filter(_ADDRESS.fullmatch, done.sources if agent.reads_the_web else ())
        earlier = {by: paper for by, paper in task.papers.items() if by != agent.name}
        return task.but(
            papers=earlier | {agent.name: text},
            author=agent.name if agent.output == "text" else task.author,
            sources=tuple(dict.fromkeys([*task.sources, *found]))[:_MOST_SOURCES],
            used_the_web=task.used_the_web or agent.reads_the_web,
            is_private=task.is_private or agent.sees_private_things,
        )


def _go_on(soul: Soul, task: Task, to: str) -> Deed:
    if not to:
        task = task.but(state="done")
        return _deed(task, reports.result(soul, task))
    if why := tasks.objection(soul, task, to):
        return _stop(soul, task, why)
    waits = Sheet(text=f"Task {task.number} waits for {to}, which is paused: /agents resume {to}")
    return _deed(task.handed_to(to), *[waits] * (to in staff.rota(soul).paused))


def _offer(soul: Soul, task: Task, post: str) -> Deed:
    if task.is_private:  # the agent's file may have changed since it was handed the task
        return _stop(soul, task, tasks.NOT_FOR_THE_PUBLIC)
    if not 0 < len(post) <= POST_CHARACTERS:
        raise ValueError("a post is one message")
    earlier = publications.find(soul, task.id)
    entry = publications.filed(soul, task, earlier.title if earlier else task.work or post, post)
    offers = publications.offer(entry, "blog"), publications.offer(entry, "channel")
    deed = _deed(task.but(state="done"), *offers)
    return Deed(append={**deed.append, **publications.BOOK.lines(entry)}, send=deed.send)


def _stop(soul: Soul, task: Task, why: str) -> Deed:
    task = task.but(state="stopped", why=why)
    if tasks.fails_as_before(soul, task):
        return _deed(task)
    so_far = (reports.button("The work so far", "result", task),) if task.work else ()
    text = f"{reports.headline(task)} {_TOLD_ONCE * task.is_scheduled}".strip()
    return _deed(task, Sheet(text=text, buttons=so_far))


def _deed(task: Task, *sheets: Sheet) -> Deed:
    # What an agent wrote may repeat a web page, so it enters neither the thread nor recall.
    gist = f"[I sent a message about an agent's task. {reports.line(task)}]"
    step = f"{task.id}:{len(task.path)}:{task.state}:{len(task.told)}"
    notices: list[tuple[Stream, Message]] = [
        (
            SOUL_NOTICES,
            Notice(
                id=f"task:{step}:{number}",
                text=sheet.text,
                markdown=sheet.markdown,
                buttons=sheet.buttons,
                remembered_as=gist,
            ),
        )
        for number, sheet in enumerate(sheets)
    ]
    return Deed(append=BOOK.lines(task), send=notices)
