"""How a task is put to the owner."""

from services.soulstore.agents import publications, staff, tasks
from services.soulstore.agents.tasks import Task
from services.soulstore.soul import Soul
from shared.messages.agents import TASKS, Sheet
from shared.messages.base import Button
from shared.messages.turns import Obstacle
from shared.tokens import clip

_ASK_AGAIN = "I try again every half hour."
_SPENT = f"Today's budget for background work, a fifth of /budget, is spent. {_ASK_AGAIN}"
WAITS = {
    Obstacle.BUDGET: _SPENT,
    Obstacle.SHARE: _SPENT,
    Obstacle.HALTED: "Background work is stopped just now; /status says why. It goes on later.",
    Obstacle.NO_KEY: f"I have no model: ANTHROPIC_API_KEY is not set. {_ASK_AGAIN}",
    Obstacle.BAD_KEY: f"The model's server refuses my key. {_ASK_AGAIN}",
    Obstacle.NO_CREDIT: f"Your Anthropic account is out of credit. {_ASK_AGAIN}",
    Obstacle.NO_MODEL: f"The model of the agent's tier is retired or unknown. {_ASK_AGAIN}",
    Obstacle.UNAVAILABLE: f"The model is overloaded or out of reach. {_ASK_AGAIN}",
}
FAILURES = {
    Obstacle.REFUSED: "The model declined it.",
    Obstacle.REJECTED: "The model's server rejected the request.",
    Obstacle.TOO_LONG: "It is more than the model can read at once.",
    Obstacle.BROKE_OFF: "The model's answer kept breaking off.",
    Obstacle.EMPTY: "The model gave no answer that I could use.",
    Obstacle.DEADLINE: "No worker finished it in time.",
}
BROKE = "Something in me broke while I worked on it."
_UNSOURCED = "The server reported no web source for this, so it rests on what the model knows."
_STATES = {"open": "is with", "paused": "is paused at", "done": "was finished by"}


def button(label: str, verb: str, task: Task, *more: str) -> Button:
    return Button(label=label, action=" ".join([f"{TASKS}:{verb}", task.id, *more]))


def headline(task: Task) -> str:
    state = _STATES.get(task.state, f"was {task.state} at")
    return f"Task {task.number} {state} {task.agent}. {task.why}".strip()


def line(task: Task) -> str:
    return f"{headline(task)}\n{clip(' '.join(task.brief.split()), 30)}".strip()


def status(soul: Soul, task: Task) -> Sheet:
    filed, is_held = publications.find(soul, task.id), task.agent in staff.rota(soul).paused
    lines = [
        headline(task),
        f"{task.agent} is paused: /agents resume {task.agent}" * (is_held and not task.is_over),
        clip(task.brief, 200),
        f"Steps: {' → '.join(task.path)}",
        f"Spent: ${task.spent_usd:.2f} of ${task.budget_usd:.2f}",
    ]
    buttons = [button("Result", "result", task)] if task.work else []
    if filed:
        lines.append(f"Filed as: {filed.title}")
        lines += [f"Published: {where}" for where in filed.published.values()]
        places = [p for p in ("channel", "blog") if filed.post and p not in filed.published]
        buttons += [button(f"For the {place}", place, task) for place in places]
    if not task.is_over:
        verb = "pause" if task.state == "open" else "resume"
        buttons += [button(verb.title(), verb, task), button("Cancel", "cancel", task)]
    return Sheet(text="\n".join(filter(None, lines)), buttons=(*buttons, *ways_on(soul, task)))


def result(soul: Soul, task: Task) -> Sheet:
    last = task.last_to_answer
    if not task.papers.get(last) and not task.work:
        return Sheet(text=f"Task {task.number} has no result.")
    parts = [f"Task {task.number}, by {task.author or last}:", task.work]
    if task.sources:
        parts.append("\n".join(["Sources, as the server reported them:", *task.sources]))
    elif task.used_the_web:
        parts.append(_UNSOURCED)
    if last != task.author and not publications.find(soul, task.id):
        parts.append(f"{last} says: {task.papers[last]}")
    return Sheet(text="\n\n".join(filter(None, parts)), markdown=True, buttons=ways_on(soul, task))


def ways_on(soul: Soul, task: Task) -> tuple[Button, ...]:
    giver = staff.find(soul, task.last_to_answer)
    if isinstance(giver, str) or not task.is_over or not task.work:
        return ()
    takers = (name for name in giver.hands_to if not tasks.objection(soul, task, name))
    return tuple(button(f"Hand to {name}", "hand", task, name) for name in takers)
