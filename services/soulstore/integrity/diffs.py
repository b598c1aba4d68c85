"""Shows the owner how a file was changed: briefly, and without other people's words."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from services.soulstore.memory.facts import FACTS
from services.soulstore.memory.records import is_conversation_log
from shared.messages.base import OWNER

MOST_CHARACTERS = 1500
_LINE_CHARACTERS, _LEAD_IN = 240, 60
_SCOPE = re.compile(r'"scope": *"([^"]*)"')
_HIDDEN = "(not shown: it may be someone else's)"


def diff(name: str, ours: bytes, theirs: bytes) -> str:
    old, new = _lines(ours), _lines(theirs)
    is_personal = is_conversation_log(name) or name == FACTS or b'"scope"' in ours + theirs
    shown, room, left_out = [], MOST_CHARACTERS, 0
    for line in _changed_lines(old, new, is_personal):
        room -= len(line) + 1
        if room >= 0:
            shown.append(line)
        else:
            left_out += 1
    if left_out:
        shown.append(f"… and {left_out:,} more changed lines")
    return "\n".join(shown) or "No line reads differently."


def _lines(content: bytes) -> list[str]:
    return [line.decode("utf-8-sig", errors="replace") for line in content.splitlines()]


def _changed_lines(old: list[str], new: list[str], is_personal: bool) -> Iterator[str]:
    for kind, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            for before, after in zip_longest(old[start:stop], new[new_start:new_stop]):
                yield from _pair(before, after, is_personal)


def _pair(before: str | None, after: str | None, is_personal: bool) -> Iterator[str]:
    lines = {sign: line for sign, line in (("-", before), ("+", after)) if line is not None}
    hidden = is_personal and any(set(_SCOPE.findall(line)) != {OWNER} for line in lines.values())
    columns = enumerate(zip_longest(before or "", after or ""))
    start = max(0, next((column for column, (a, b) in columns if a != b), 0) - _LEAD_IN)
    for sign, line in lines.items():
        yield f"{sign} {_HIDDEN if hidden else _excerpt(line, start)}"


def _excerpt(line: str, start: int) -> str:
    stop = start + _LINE_CHARACTERS
    text = "".join(c if c.isprintable() else " " for c in line[start:stop]).strip()
    return f"{'…' * (start > 0)}{text}{'…' * (stop < len(line))}"
