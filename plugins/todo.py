"""A to-do list for each person."""

import re

from shared.plugin import Call, Refusal, command


@command("todo", "Show your to-do list, or add to it: /todo buy milk", for_guests=True)
def todo(call: Call) -> str:
    items: list[str] = call.storage.get("items", [])
    if added := [line.strip() for line in call.text.splitlines() if line.strip()]:
        items = call.storage["items"] = items + added
    return _numbered(items) or "Your list is empty. Add to it with /todo buy milk."


@command("done", "Tick off your to-do list: /done 2, or /done all", for_guests=True)
def done(call: Call) -> str:
    items = dict(enumerate(call.storage.get("items", []), 1))
    if not items:
        raise Refusal("Your list is empty.")
    if call.text.lower() == "all":
        ticked = set(items)
    elif re.fullmatch(r"\d{1,6}([ ,]+\d{1,6})*", call.text):
        ticked = set(map(int, re.findall(r"\d+", call.text)))
    else:
        raise Refusal("I need numbers from /todo: /done 2, /done 1 3 or /done all.")
    if unknown := ticked - items.keys():
        raise Refusal(f"Your list has no number {min(unknown)}, so I changed nothing.")
    finished = [items.pop(number) for number in sorted(ticked)]
    left = call.storage["items"] = list(items.values())
    return f"Done: {'; '.join(finished)}\n\n{_numbered(left) or 'Nothing is left.'}"


def _numbered(items: list[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))
