"""Decide which `*`, `_` and `~~` are emphasis.

CommonMark's own test eats the stars of `2*3*4` and rejects `**重點：**這是`. This rule
replaces that test and leaves the pairing of delimiters to the library.
"""

import re

from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

from services.gateway.markup.characters import is_wide

_RUN = re.compile(r"__[A-Za-z0-9_]+__|\*+|_+|~+")  # a name like __init__ stays whole
_DELIMITERS = {"*", "**", "***", "_", "__", "___", "~~"}
_GLOB = re.compile(r"\*(?:/|\.\w)")


def emphasis(state: StateInline, silent: bool) -> bool:
    match = _RUN.match(state.src, state.pos, state.posMax)
    if silent or not match:
        return False
    run, (start, state.pos) = match[0], match.span()
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    opens = _can_open(run, before, after) and not _GLOB.match(state.src, start)
    closes = _can_close(run, before, after)
    quoted = before == after and before in "'\""
    if run not in _DELIMITERS or quoted or not (opens or closes):
        state.append_pending(run)
        return True
    for marker in [run] if run == "~~" else run:
        state.push("text", "", 0).content = marker
        index = len(state.tokens) - 1
        state.delimiters.append(Delimiter(ord(run[0]), len(run), index, -1, opens, closes))
    return True


def _can_open(run: str, before: str, after: str) -> bool:
    if after.isspace() or after in ")]},;":
        return False
    if _is_firm(run):
        # Chinese and Japanese put no space between words.
        return is_wide(before) or is_wide(after) or not (before.isalnum() or before in ")]/")
    if before.isascii():
        return before.isspace() or before in "([\"'*_~"
    return not before.isalnum()


def _can_close(run: str, before: str, after: str) -> bool:
    if before.isspace() or before in "([{":
        return False
    if _is_firm(run):
        is_power = after.isdigit() and not (is_wide(before) or before == ":")
        return not is_power
    return before != "/" and not _is_spelled(after)


def _is_firm(run: str) -> bool:
    """Doubled stars and tildes are seldom anything but markup, so they may touch a word."""
    return len(run) > 1 and run[0] != "_"


def _is_spelled(character: str) -> bool:
    """A letter or digit of a script that separates its words with spaces."""
    return character.isalnum() and not is_wide(character)
