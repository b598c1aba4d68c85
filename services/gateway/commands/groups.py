"""Which groups the bot serves, and whom in them."""

from services.gateway.commands.command import Call, Desk
from services.gateway.events import Moved
from shared.bus import NoReply, TryLater
from shared.messages.soul import Done, MoveGroup, SetAccess, SetGroup
from shared.profile import Profile
from shared.streams import SOUL_COMMANDS

_WELCOME = (
    "Anyone here can talk to me now: mention me, or reply to me. I keep only what is said to me, "
    "and know nothing here of private chats. If I miss mentions, make me an admin."
)
_NO_IDS = "Here that takes no id. Send it alone for this group, or as a reply for one person."


async def set_here(call: Call, allowed: bool) -> str:
    """/allow or /deny in a group: of the person replied to, or else of the group."""
    access, sender = call.desk.access, call.sender
    if call.argument:
        return _NO_IDS
    profile = await access.profile()
    member = sender.replied_to if call.chat.id in profile.groups else None
    if not member or member == sender.user:
        if allowed:
            allow = SetGroup(group=call.chat.id, allowed=True, title=sender.title)
            return await call.change_soul(allow) or _WELCOME
        return await leave(call, call.chat.id) or "I'll be silent here until /allow."
    if allowed and not profile.has_denied(member):
        return "They can talk to me here already."
    # Lifting a denial does not make them a guest in private.
    refusal = await call.change_soul(SetAccess(user=member, allowed=None if allowed else False))
    if allowed:
        return refusal or "They can talk to me again."
    await call.desk.turns.dismiss(str(member))
    return refusal or "They can no longer talk to me. Reply to them with /allow to undo that."


async def leave(call: Call, group: int) -> str | None:
    """Returns soulstore's refusal, if there is one."""
    refusal = await call.change_soul(SetGroup(group=group, allowed=False))
    await call.desk.turns.dismiss_group(group)
    return refusal


async def follow(desk: Desk, move: Moved) -> None:
    try:
        await desk.runtime.bus.ask(SOUL_COMMANDS, MoveGroup(old=move.old, new=move.new), Done)
    except NoReply:
        raise TryLater from None
    await desk.turns.dismiss_group(move.old)


def listing(profile: Profile) -> str:
    named = (f"{profile.titles.get(each, '')} ({each})".lstrip() for each in sorted(profile.groups))
    listed = f"Groups: {', '.join(named)}." if profile.groups else "There are no groups."
    return f"{listed}\nAdd one by sending /allow in it."
