"""The owner's agents and their tasks. A button says what could have been typed."""

import hashlib

from services.gateway.commands import confirmation, paging
from services.gateway.commands.command import Call, Command, Desk, Reply
from services.gateway.commands.offers import Offer, Unfit
from shared.messages import agents
from shared.messages.agents import AGENTS, TASKS, Described, Sheet
from shared.messages.base import Message
from shared.messages.proposals import ProposeAgent
from shared.streams import SOUL_COMMANDS
from shared.tickets import Ticket

_REMOVE, _AGENTS_PAGE, _TASKS_PAGE = "remove_agent", "agents_page", "tasks_page"
_AGENTS_USAGE = (
    "/agents run NAME TASK starts a task, and /agents schedule NAME daily 08:00 TASK repeats one "
    "(or: off). There are also show, pause, resume and remove NAME. To make or change an agent, "
    "just ask me."
)
_TASKS_USAGE = "/tasks NUMBER shows one. There are also result, pause, resume and cancel NUMBER."
_NO_TASKS = "There are no tasks yet. /research TOPIC starts one, and /agents shows who else can."


def as_reply(sheet: Sheet) -> Reply:
    return Reply(sheet.text, sheet.buttons, markdown=sheet.markdown)


async def ask(call: Call, message: Message) -> Reply:
    return as_reply(await call.ask_soul(message, Sheet))


async def research(call: Call) -> Reply | str:
    if not call.argument:
        return "Name a topic: /research how heat pumps cope with frost"
    return await _start(call, "researcher", call.argument)


async def manage_agents(call: Call) -> Reply | str:
    words = call.argument.split(maxsplit=2)
    match [*map(str.lower, words[:2]), *words[2:]]:
        case []:
            return await list_agents(call)
        case ["run", name, *brief]:
            return await _start(call, name, "".join(brief))
        case ["schedule", name, when]:
            return await ask(call, agents.ScheduleAgent(name=name, words=when))
        case ["pause" | "resume" as change, name]:
            return await ask(call, agents.ChangeAgent(name=name, change=change))
        case ["remove", name]:
            command = agents.ChangeAgent(name=name, change="remove")
            question = f"Remove the agent {name}, with its instructions?"
            return await confirmation.ask(call, question, "Remove", _REMOVE, command)
        case ["show", name] | [name] if name not in ("run", "schedule", "pause", "help"):
            return await ask(call, agents.ShowAgent(name=name))
    return _AGENTS_USAGE


async def manage_tasks(call: Call) -> Reply | str:
    match call.argument.lower().split():
        case []:
            return await list_tasks(call)
        case [task] if task.removeprefix("#").isdecimal():
            return await ask(call, agents.ShowTask(task=task, part="show"))
        case ["show" | "result" | "channel" | "blog" as part, task]:
            return await ask(call, agents.ShowTask(task=task, part=part))
        case ["pause" | "resume" | "cancel" as change, task]:
            return await ask(call, agents.ChangeTask(task=task, change=change))
        case ["hand", task, to]:
            return await ask(call, agents.HandOn(task=task, to=to))
    return _TASKS_USAGE


async def list_agents(call: Call) -> Reply:
    page = await call.ask_soul(agents.ListAgents(page=paging.wanted(call)), Sheet)
    listed = paging.shown(page, _AGENTS_PAGE, "")
    return Reply(f"{listed.text}\n\n{_AGENTS_USAGE}", listed.buttons)


async def list_tasks(call: Call) -> Reply:
    page = await call.ask_soul(agents.ListTasks(page=paging.wanted(call)), Sheet)
    return paging.shown(page, _TASKS_PAGE, _NO_TASKS)


async def remove(call: Call) -> Reply | str:
    command = await confirmation.confirmed(call, agents.ChangeAgent)
    return await ask(call, command) if command else confirmation.EXPIRED


async def _start(call: Call, agent: str, brief: str) -> Reply:
    mark = hashlib.sha256(f"{call.delivery.stream.name} {call.delivery.id}".encode()).hexdigest()
    return await ask(call, agents.StartTask(id=f"t{mark[:12]}", agent=agent, brief=brief))


async def _describe(draft: ProposeAgent, _: Ticket, desk: Desk) -> Reply:
    query = agents.TryAgent(name=draft.name, text=draft.text)
    tried = await desk.runtime.bus.ask(SOUL_COMMANDS, query, Described)
    if tried.refusal:
        raise Unfit(tried.refusal)
    return Reply(f"Shall I save the agent {draft.name}?\n{tried.text}\n\n{draft.text}")


async def _carry_out(draft: ProposeAgent, call: Call) -> Reply:
    return await ask(call, agents.SaveAgent(name=draft.name, text=draft.text))


OFFER = Offer("Save", _describe, _carry_out)
COMMANDS = (
    Command("research", research, "Get a report with sources: /research TOPIC"),
    Command(AGENTS, manage_agents, "List, run, schedule or pause the agents"),
    Command(TASKS, manage_tasks, "Show, pause or cancel the agents' tasks"),
)
BUTTONS = (
    Command(AGENTS, manage_agents),
    Command(TASKS, manage_tasks),
    Command(_AGENTS_PAGE, list_agents),
    Command(_TASKS_PAGE, list_tasks),
    Command(_REMOVE, remove),
)
