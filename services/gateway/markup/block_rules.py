"""Parser rules for the blocks in which the library would lose text or time."""

import re

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock

# Well below the parser's own limit, past which it discards the rest of the input.
MAX_DEPTH = 20

_ONLY_LOOKS_LIKE_MARKUP = re.compile(
    r"""
      (?: [-+*] | \d+[.)] | \#[\#\s]* | >[>\s]* ) \s*$  # a marker with nothing to mark
    | >[=<.:\d] | >_+< | >>>[ ]                        # a comparison, a face, a prompt
    | \*[ ]\*[ ](?!\*\s*$)                             # a cron schedule
    | ~{3,}[^~]+~                                      # tildes as decoration
    """,
    re.VERBOSE,
)
_CELL_EDGE = re.compile(r"(?<!\\)\|")


def literal(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a line as a paragraph before another rule can take its first characters."""
    if state.level >= MAX_DEPTH or _ONLY_LOOKS_LIKE_MARKUP.match(_line(state, start)):
        return rules_block.paragraph(state, start, end, silent)
    return False


def quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A quote that ends with its last `>` line. Looking beyond it takes quadratic time."""
    if not rules_block.blockquote(state, start, end, True):
        return False
    if silent:
        return True
    stop = start + 1
    while _continues(state, stop, end) and _line(state, stop).startswith(">"):
        stop += 1
    line_max, state.lineMax = state.lineMax, stop
    rules_block.blockquote(state, start, stop, False)
    state.lineMax = line_max
    return True


def table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A table as one token of rows. The library's would drop cells beyond the header's."""
    if not rules_block.table(state, start, end, True):
        return False
    if silent:
        return True
    stop = start + 2
    while _continues(state, stop, end) and "|" in _line(state, stop):
        stop += 1
    header, ruler, *body = (_cells(_line(state, number)) for number in range(start, stop))
    token = state.push("table", "table", 0)
    token.map = [start, stop]
    token.meta = {"rows": [header, *body], "ruler": ruler}
    state.line = stop
    return True


def _continues(state: StateBlock, number: int, end: int) -> bool:
    return number < end and state.sCount[number] >= state.blkIndent


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _cells(line: str) -> list[str]:
    cells = _CELL_EDGE.split(line.strip().removeprefix("|"))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [cell.strip().replace("\\|", "|") for cell in cells]
