"""What the agents have to do now: the next step of each task, and the runs of their schedules."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime

from services.soulstore.agents import schedule, staff, tasks
from services.soulstore.agents.definition import Agent
from services.soulstore.agents.staff import Shift
from services.soulstore.agents.steps import duty_for
from services.soulstore.duties.duty import Deed, Duty, Outcome
from services.soulstore.duties.roster import ROSTER
from services.soulstore.soul import Soul


def due(soul: Soul, local: datetime) -> Iterator[Duty]:
    paused = staff.rota(soul).paused
    for task in sorted(tasks.unfinished(soul), key=lambda task: task.is_scheduled):
        if task.state == "open" and task.agent not in paused:
            yield duty_for(soul, task)
    for name in staff.own(soul):
        if name not in paused and isinstance(agent := staff.find(soul, name), Agent):
            yield from _shift(soul, agent, local)


def _shift(soul: Soul, agent: Agent, local: datetime) -> Iterator[Duty]:
    """However many runs were missed, there is one. A schedule written by hand counts from now."""
    shift = staff.rota(soul).shifts.get(agent.name)
    is_known = (shift.schedule if shift else "") == agent.schedule
    if is_known and not (shift and _has_come(shift, local)):
        return
    # A name is done only once. The rota can return to what it was; the roster never does.
    name = f"{agent.name}:{soul.vault.seals.get(ROSTER)}"
    mark = hashlib.sha256(name.encode()).hexdigest()[:12]

    def finish(soul: Soul, _: Outcome) -> Deed:
        following = Shift(schedule=agent.schedule, since=local) if agent.schedule else None
        rota = staff.with_shift(soul, agent.name, following, paused=False)
        is_behind = any(t.is_scheduled and t.path[0] == agent.name for t in tasks.unfinished(soul))
        if not is_known or is_behind:
            return Deed(replace=rota)
        task = tasks.new(soul, f"t{mark}", agent, "").but(is_scheduled=True)
        return Deed(append=tasks.BOOK.lines(task), replace=rota)

    yield Duty(f"shift:{mark}", "schedule", finish)


def _has_come(shift: Shift, local: datetime) -> bool:
    moment = schedule.next_run(shift.schedule, shift.since, local)
    return moment.astimezone(UTC) <= local.astimezone(UTC)
