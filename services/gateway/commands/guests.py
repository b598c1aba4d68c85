"""Who else may chat."""

import re

from services.gateway.commands import groups
from services.gateway.commands.command import Call
from shared.messages.soul import SetAccess

_HOW = "Someone who writes to me is told their id."


async def allow(call: Call) -> str:
    if not call.chat.is_private:
        return await groups.set_here(call, allowed=True)
    if user := _user_id(call.argument):
        return await _set_access(call, user, True) or f"{user} can chat with me now."
    if call.argument:
        return f"I need a Telegram user id, which is all digits: /allow 12345. {_HOW}"
    profile = await call.desk.access.profile()
    guests = profile.guests(call.desk.runtime.settings)
    listed = f"Guests: {', '.join(map(str, sorted(guests)))}." if guests else "There are no guests."
    return f"{listed}\nAdd one with /allow ID. {_HOW}\n\n{groups.listing(profile)}"


async def deny(call: Call) -> str:
    if not call.chat.is_private:
        return await groups.set_here(call, allowed=False)
    if call.argument in map(str, (await call.desk.access.profile()).groups):
        return await groups.leave(call, int(call.argument)) or "I'll be silent in that group."
    user = _user_id(call.argument)
    if not user:
        return "I need the id of a guest or a group: /deny 12345. /allow lists them."
    refusal = await _set_access(call, user, False)
    await call.desk.turns.dismiss(str(user))
    return refusal or f"{user} can no longer chat with me."


async def _set_access(call: Call, user: int, allowed: bool) -> str | None:
    if user == await call.desk.access.owner():
        return "That is you, my owner."
    return await call.change_soul(SetAccess(user=user, allowed=allowed))


def _user_id(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,16}", text) else None
