"""Takes a group's memory along to its new chat id."""

import re

from services.soulstore.memory.facts import FACTS
from services.soulstore.memory.records import is_conversation_log
from services.soulstore.soul import Soul
from shared.messages.base import GROUP_SCOPE


def move_group(soul: Soul, old: int, new: int) -> None:
    """Records keep their old chat, since its message ids mean nothing in the new one."""
    # Inside a JSON string the quotes would be escaped, so nobody's words can match.
    field = re.compile(rf'("scope": ?"){GROUP_SCOPE}{old}"'.encode())
    rewritten = {}
    for name in soul.vault.seals:
        if (name == FACTS or is_conversation_log(name)) and soul.vault.has_verified(name):
            before = b"".join(soul.vault.lines(name))
            if (after := field.sub(rf'\1{GROUP_SCOPE}{new}"'.encode(), before)) != before:
                rewritten[name] = after
    if rewritten:
        soul.write("move", "gateway", replace=rewritten)
