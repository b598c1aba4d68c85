"""Shows a `Page`. Its command is listed among the buttons too, and gets the page's number."""

import re

from services.gateway.commands.command import Call, Reply
from shared.messages.base import Button
from shared.messages.paging import Page


def wanted(call: Call) -> int:
    return int(call.argument) if re.fullmatch(r"[0-9]{1,6}", call.argument) else 1


def shown(page: Page, verb: str, if_empty: str) -> Reply:
    turns = {"Newer": page.number - 1, "Older": page.number + 1}
    buttons = (
        Button(label=label, action=f"{verb}:{number}")
        for label, number in turns.items()
        if 1 <= number <= page.pages
    )
    place = f"\n\nPage {page.number} of {page.pages}" * (page.pages > 1)
    return Reply((page.text or if_empty) + place, (*page.buttons, *buttons))
