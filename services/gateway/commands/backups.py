"""The whole soul as a file for the owner."""

from services.gateway.commands import confirmation
from services.gateway.commands.command import Call, Command, Reply
from shared.messages.backups import Export, Exported

_SEND = "export"
_PACKING_SECONDS = 120
_WHAT_IT_HOLDS = (
    "The archive holds my whole soul: identity, settings, and every conversation and fact, "
    "your guests' too. It holds no token or API key. It is not encrypted, Telegram keeps a copy, "
    "and /forget cannot reach it there."
)


async def export(call: Call) -> Reply | str:
    if call.chat.is_terminal:
        return "In a terminal, run: metabot soul export FILE"
    return await confirmation.ask(call, _WHAT_IT_HOLDS, "Send it", _SEND, Export())


async def send(call: Call) -> Reply | str:
    if not await confirmation.confirmed(call, Export):
        return confirmation.EXPIRED
    done = await call.ask_soul(Export(), Exported, _PACKING_SECONDS)
    if done.refusal:
        return done.refusal
    lines = ["Here is my soul." if done.attachment else f"Too large to send. It is at {done.path}"]
    if done.missing:
        lines.append(f"I have no sound copy of {', '.join(done.missing)}, so that is left out.")
    lines.append("To bring it back: metabot soul import FILE")
    return Reply("\n".join(lines), attachment=done.attachment)


COMMANDS = (Command("export", export, "Get my whole soul as a zip file"),)
BUTTONS = (Command(_SEND, send),)
