"""What the owner sees of the tasks, and does to them."""

from services.soulstore.agents import publications, reports, staff, tasks
from services.soulstore.agents.management import needs_a_task
from services.soulstore.agents.tasks import BOOK, State, Task
from services.soulstore.soul import Soul
from shared.messages import agents
from shared.messages.agents import Sheet
from shared.messages.base import Button

MOST_UNFINISHED, BRIEF_CHARACTERS, _PAGE = 20, 8000, 6
_NO_SUCH_TASK = Sheet(text="I have no such task. /tasks lists them.")
_CHANGES: dict[str, State] = {"pause": "paused", "resume": "open", "cancel": "cancelled"}


def start(soul: Soul, command: agents.StartTask) -> Sheet:
    if not (task := BOOK.entries(soul).get(command.id)):
        if isinstance(agent := staff.find(soul, command.agent), str):
            return Sheet(text=agent)
        if not command.brief and needs_a_task(agent):
            return Sheet(text=f"Say what it should do: /agents run {agent.name} TASK")
        if len(command.brief) > BRIEF_CHARACTERS:
            return Sheet(text=f"A task has up to {BRIEF_CHARACTERS:,} characters.")
        if len(tasks.unfinished(soul)) >= MOST_UNFINISHED:
            return Sheet(text=f"{MOST_UNFINISHED} tasks are unfinished. Cancel one first: /tasks")
        task = tasks.new(soul, command.id, agent, command.brief)
        soul.write("start task", "owner", append=BOOK.lines(task))
    return _under_way(soul, task)


def listed(soul: Soul, page: int) -> Sheet:
    def button(task: Task) -> Button:
        return reports.button(f"Task {task.number}", "show", task)

    known = sorted(BOOK.entries(soul).values(), key=lambda task: (task.is_over, -task.number))
    return Sheet.of(known, page, _PAGE, reports.line, button)


def shown(soul: Soul, query: agents.ShowTask) -> Sheet:
    if not (task := tasks.find(soul, query.task)):
        return _NO_SUCH_TASK
    match query.part:
        case "show":
            return reports.status(soul, task)
        case "result":
            return reports.result(soul, task)
        case place:
            return publications.offer(publications.find(soul, task.id), place)


def change(soul: Soul, command: agents.ChangeTask) -> Sheet:
    if not (task := tasks.find(soul, command.task)):
        return _NO_SUCH_TASK
    if not task.is_over:
        task = task.but(state=_CHANGES[command.change], why="")
        soul.write(f"{command.change} task", "owner", append=BOOK.lines(task))
    again = (reports.button("Resume", "resume", task),) if task.state == "paused" else ()
    return Sheet(text=reports.headline(task), buttons=again)


def hand_on(soul: Soul, command: agents.HandOn) -> Sheet:
    if not (task := tasks.find(soul, command.task)):
        return _NO_SUCH_TASK
    if not task.is_over:
        return Sheet(text=reports.headline(task))
    if why := tasks.objection(soul, task, command.to):
        return Sheet(text=f"Task {task.number} stays as it is. {why}")
    task = task.handed_to(command.to).but(is_scheduled=False)
    soul.write("hand task on", "owner", append=BOOK.lines(task))
    return _under_way(soul, task)


def _under_way(soul: Soul, task: Task) -> Sheet:
    outlook = f"It may spend ${task.left_usd:.2f}, and I'll tell you how it ends."
    if task.agent in staff.rota(soul).paused:
        outlook = f"It waits, since that agent is paused: /agents resume {task.agent}"
    cancel = reports.button("Cancel", "cancel", task)
    return Sheet(text=f"{reports.headline(task)} {outlook}", buttons=(cancel,))
