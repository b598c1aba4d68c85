"""Disputes and snapshots: the owner's hand on the soul's files."""

from services.gateway.commands.command import Call, Command, Reply
from shared.messages import integrity
from shared.messages.base import Button, Message

_NONE_KEPT = "I keep no snapshot yet. /snapshot takes one."
_SETTLE_SECONDS = 120  # a log that was accepted is indexed again


async def verdict(call: Call, message: Message, seconds: float | None = None) -> Reply:
    answer = await call.ask_soul(message, integrity.Verdict, seconds)
    return Reply(answer.text, answer.buttons)


async def accept_file(call: Call) -> Reply:
    return await verdict(call, integrity.Settle(token=call.argument, accept=True), _SETTLE_SECONDS)


async def restore_file(call: Call) -> Reply:
    return await verdict(call, integrity.Settle(token=call.argument, accept=False))


async def take_snapshot(call: Call) -> Reply:
    return await verdict(call, integrity.TakeSnapshot())


async def list_snapshots(call: Call) -> str:
    lines = [f"{each.id} ({_about(each)})" for each in await _kept(call)]
    if not lines:
        return _NONE_KEPT
    return "\n".join(
        ["My snapshots, newest first (UTC):", *lines, "", "/restore goes back to one."]
    )


async def restore_snapshot(call: Call) -> Reply | str:
    if call.argument:
        return await verdict(call, integrity.RestoreSnapshot(id=call.argument))
    buttons = tuple(
        Button(label=f"{each.id} ({_about(each)})", action=f"{integrity.REWIND}:{each.id}")
        for each in await _kept(call)
    )
    question = (
        "Which snapshot? My name, values, traits, vitals, milestones and chapters go back to it. "
        "My memories stay, and you can undo it."
    )
    return Reply(question, buttons) if buttons else _NONE_KEPT


async def _kept(call: Call) -> tuple[integrity.Snapshot, ...]:
    return (await call.ask_soul(integrity.ListSnapshots(), integrity.Snapshots)).kept


def _about(snapshot: integrity.Snapshot) -> str:
    return ", ".join(filter(None, [snapshot.name, snapshot.trigger]))


COMMANDS = (
    Command("snapshot", take_snapshot, "Keep a copy of who I am now"),
    Command("snapshots", list_snapshots, "List the snapshots"),
    Command("restore", restore_snapshot, "Go back to a snapshot"),
)

BUTTONS = (
    Command(integrity.ACCEPT, accept_file),
    Command(integrity.RESTORE, restore_file),
    Command(integrity.REWIND, restore_snapshot),
)
