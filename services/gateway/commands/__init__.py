"""Every command and button. A command is the owner's alone unless it says otherwise."""

from services.gateway.budget import RAISE
from services.gateway.commands import (
    agents,
    backups,
    companionship,
    confirmation,
    conversation,
    dead_letters,
    evolution,
    guests,
    identity,
    mcp,
    memory,
    money,
    plugins,
    proposals,
    publishing,
    reflection,
    reminders,
    routing,
    safety,
    skills,
    workspace,
)
from services.gateway.commands.command import Call, Command, Handler
from shared.messages.plugins import Catalog


def every_command(catalog: Catalog) -> dict[str, Command]:
    """By name: the built-in ones, then those of plugins."""
    commands = {command.name: command for command in COMMANDS}
    for command in plugins.offered(catalog):
        commands.setdefault(command.name, command)
    return commands


async def show_help(call: Call) -> str:
    commands = every_command(await call.desk.plugins.refresh()).values()
    listed = (command for command in commands if command.is_open_to(call.person))
    lines = "\n".join(f"/{command.name} — {command.summary}" for command in listed)
    how = "Just write to me." if call.chat.is_private else "Mention me, or reply to me."
    return f"{how} Begin with ~ for the deep model, or with ? for the standard one.\n\n{lines}"


def _for_all(name: str, run: Handler, summary: str = "") -> Command:
    return Command(name, run, summary, owner_only=False)


COMMANDS = (
    _for_all("start", conversation.start, "Say hello"),
    _for_all("help", show_help, "List the commands"),
    _for_all("new", conversation.new, "Start a fresh thread"),
    _for_all("stop", conversation.stop, "Stop the answer being written"),
    _for_all("think", conversation.think, "Ask the deep model: /think QUESTION"),
    _for_all("model", routing.model, "Show the last routing, or pin a tier"),
    _for_all("context", routing.context, "Show what goes into a prompt"),
    _for_all("remember", memory.remember, "Keep a fact: /remember TEXT"),
    _for_all("memory", memory.show, "Show what I know about you"),
    _for_all("forget", memory.forget, "Erase for good: /forget WORDS"),
    *reminders.COMMANDS,
    *workspace.COMMANDS,
    Command("cost", money.cost, "Show what the model has cost"),
    Command("budget", money.budget, "Show or set the daily cap: /budget DOLLARS"),
    Command("allow", guests.allow, "Let a guest or a group in, or list them", for_host=True),
    Command("deny", guests.deny, "Shut a guest or a group out", for_host=True),
    *safety.COMMANDS,
    *dead_letters.COMMANDS,
    *evolution.COMMANDS,
    Command("plugins", plugins.manage, "List the plugins, or switch one: /plugins off NAME"),
    *mcp.COMMANDS,
    *skills.COMMANDS,
    *companionship.COMMANDS,
    *reflection.COMMANDS,
    *agents.COMMANDS,
    *identity.COMMANDS,
    *backups.COMMANDS,
)

BUTTONS = (
    Command(RAISE, money.raise_cap),
    _for_all(confirmation.CANCEL, confirmation.cancel),
    _for_all(memory.ERASE, memory.erase),
    _for_all(memory.PAGE, memory.show),
    *proposals.BUTTONS,
    *reminders.BUTTONS,
    *workspace.BUTTONS,
    *dead_letters.BUTTONS,
    *evolution.BUTTONS,
    *mcp.BUTTONS,
    *skills.BUTTONS,
    *agents.BUTTONS,
    *publishing.BUTTONS,
    *companionship.BUTTONS,
    *reflection.BUTTONS,
    *identity.BUTTONS,
    *backups.BUTTONS,
)
