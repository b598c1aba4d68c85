"""What the owner sees of the agents, and does to them."""

from datetime import datetime

from services.soulstore.agents import definition, schedule, staff
from services.soulstore.agents.definition import TOOLS, Agent, place_of
from services.soulstore.agents.staff import NO_SUCH_AGENT, Shift
from services.soulstore.integrity.disputes import caution
from services.soulstore.soul import Soul
from shared.messages import agents
from shared.messages.agents import AGENTS, Described, Sheet
from shared.messages.base import Button

MOST_AGENTS, _PAGE = 50, 10
_OUTPUTS = {
    "text": "",
    "review": "It comments on the work, and leaves it as it is.",
    "title": "It gives the work a title, under which I file it.",
    "post": "It offers the work for your channel and blog. Only your button publishes.",
}
_BOTH = (
    "Mind: it reads the web and sees private things, so a page could trick it into leaking them."
)


def listed(soul: Soul, page: int, local: datetime) -> Sheet:
    def line(name: str) -> str:
        if isinstance(agent := staff.find(soul, name), str):
            return f"{name}: {agent}"
        if name in staff.rota(soul).paused:
            return f"{name} (paused): {agent.role}"
        when = agent.schedule and f"\nRuns {schedule.in_words(agent.schedule, local)}"
        return f"{name}: {agent.role}{when}"

    return Sheet.of(staff.names(soul), page, _PAGE, line, lambda name: _button(name, "show", name))


def shown(soul: Soul, name: str, local: datetime) -> Sheet:
    if name not in staff.names(soul):
        return Sheet(text=NO_SUCH_AGENT)
    agent, is_paused = staff.find(soul, name), name in staff.rota(soul).paused
    about = agent if isinstance(agent, str) else _in_words(soul, agent, local)
    verbs = ["run", "resume" if is_paused else "pause", *["remove"] * (name in staff.own(soul))]
    return Sheet(
        text=f"{name}{' (paused)' * is_paused}\n{about}\n\n{_text(soul, name)}",
        buttons=tuple(_button(verb.title(), verb, name) for verb in verbs),
    )


def for_the_model(soul: Soul, name: str) -> Described:
    if name in staff.names(soul):
        return Described(text=_text(soul, name))
    return Described(text=f"The agents are: {', '.join(staff.names(soul))}.")


def tried(soul: Soul, name: str, content: bytes, local: datetime) -> Described:
    try:
        agent = definition.read(name, content)
    except ValueError as cause:
        return Described(refusal=f"That is no agent's file: {cause}.")
    is_new = name not in staff.names(soul)
    if is_new and len(staff.names(soul)) >= MOST_AGENTS:
        return Described(refusal=f"There is room for {MOST_AGENTS} agents. Remove one first.")
    replaces = "" if is_new else "It replaces the one of that name.\n"
    return Described(text=replaces + _in_words(soul, agent, local))


def save(soul: Soul, name: str, content: bytes, local: datetime) -> Sheet:
    if refusal := tried(soul, name, content, local).refusal:
        return Sheet(text=refusal)
    agent, is_paused = definition.read(name, content), name in staff.rota(soul).paused
    changes = {place_of(name): content} | _afresh(soul, agent, local, paused=is_paused)
    soul.write("save agent", "owner", replace=changes)
    when = f"It is paused: /agents resume {name}" if is_paused else _when(agent, local)
    return Sheet(text=f"Saved the agent {name}. {when}{caution(soul, place_of(name))}")


def set_schedule(soul: Soul, name: str, words: str, local: datetime) -> Sheet:
    if isinstance(agent := staff.find(soul, name), str):
        return Sheet(text=agent)
    try:
        when, task = ("", "") if words.lower() == "off" else schedule.split(words)
    except ValueError as cause:
        return Sheet(text=f"Nothing was changed: {cause}.")
    if when and not task and needs_a_task(agent):
        return Sheet(text=f"Say what it should do then: /agents schedule {name} {when} TASK")
    fields = {"schedule": when} | ({"task": task} if task else {})
    return save(soul, name, definition.with_fields(staff.file_of(soul, name), **fields), local)


def needs_a_task(agent: Agent) -> bool:
    """A shipped agent's instructions say how to work, and not on what."""
    content = staff.shipped().get(agent.name)
    is_stock = content and definition.read(agent.name, content).instructions == agent.instructions
    return bool(is_stock) and not agent.task


def change(soul: Soul, command: agents.ChangeAgent, local: datetime) -> Sheet:
    name = command.name
    if name not in staff.names(soul):
        return Sheet(text=NO_SUCH_AGENT)
    if command.change == "remove":
        return _remove(soul, name)
    paused = command.change == "pause"
    if paused != (name in staff.rota(soul).paused):
        agent = staff.find(soul, name)
        rota = (
            staff.with_shift(soul, name, None, paused=paused)
            if isinstance(agent, str)
            else _afresh(soul, agent, local, paused=paused)
        )
        soul.write(f"{command.change} agent", "owner", replace=rota)
    if paused:
        return Sheet(text=f"{name} is paused. Its tasks wait, and its schedule rests.")
    return Sheet(text=f"{name} is at work again.")


def _remove(soul: Soul, name: str) -> Sheet:
    if name not in staff.own(soul):
        return Sheet(text=f"{name} comes with me, so it can only be paused: /agents pause {name}")
    rota = staff.with_shift(soul, name, None, paused=False)
    soul.write("remove agent", "owner", replace={place_of(name): None, **rota})
    back = " The one that comes with me is back in its place." * (name in staff.shipped())
    return Sheet(text=f"Removed the agent {name}.{back}{caution(soul, place_of(name))}")


def _afresh(soul: Soul, agent: Agent, local: datetime, *, paused: bool) -> dict[str, bytes]:
    """Its schedule owes nothing from before now."""
    shift = Shift(schedule=agent.schedule, since=local) if agent.schedule else None
    return staff.with_shift(soul, agent.name, shift, paused=paused)


def _in_words(soul: Soul, agent: Agent, local: datetime) -> str:
    tools = ", ".join(map(_tool_in_words, agent.tools))
    known = staff.names(soul)
    others = ", ".join(n if n in known else f"{n} (which I don't have)" for n in agent.hands_to)
    lines = [
        f"It may {tools}." if tools else "It has no tools.",
        _BOTH * (agent.reads_the_web and agent.sees_private_things),
        f"It uses the {agent.tier} model, and may spend ${agent.budget:.2f} on a task, "
        "hand-offs included.",
        others and f"It may hand off to {others}{', on your button' * agent.asks_first}.",
        _OUTPUTS[agent.output],
        _when(agent, local),
    ]
    return "\n".join(filter(None, lines))


def _tool_in_words(tool: str) -> str:
    kind, _, name = tool.partition(":")
    borrowed = {"mcp": f"read from the MCP server {name}", "plugin": f"use the plugin tool {name}"}
    return TOOLS.get(tool) or borrowed[kind]


def _when(agent: Agent, local: datetime) -> str:
    if agent.schedule:
        return f"It runs by itself {schedule.in_words(agent.schedule, local)}."
    return f"It has no schedule. To run it: /agents run {agent.name} TASK"


def _text(soul: Soul, name: str) -> str:
    return staff.file_of(soul, name)[: definition.MOST_BYTES].decode(errors="replace")


def _button(label: str, verb: str, name: str) -> Button:
    return Button(label=label, action=f"{AGENTS}:{verb} {name}")
