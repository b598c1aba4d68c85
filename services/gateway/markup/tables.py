"""Lay a table out as aligned, monospaced text."""

from itertools import zip_longest

from services.gateway.markup.characters import display_width
from services.gateway.markup.inline import unformatted
from services.gateway.markup.parser import PARSER

# A longer cell overflows its column rather than padding every other row.
MAX_COLUMN_WIDTH = 40


def lay_out(rows: list[list[str]], ruler: list[str]) -> str:
    """Align rows of Markdown cells as `ruler`, the cells of the `---|--:` line, asks."""
    rows = [[unformatted(PARSER.parseInline(cell)[0]) for cell in row] for row in rows]
    widths = [1] * max(map(len, rows))
    for row in rows:
        for column, cell in enumerate(row):
            widths[column] = max(widths[column], min(display_width(cell), MAX_COLUMN_WIDTH))
    header, *body = (_line(row, widths, ruler) for row in rows)
    return "\n".join([header, "-+-".join("-" * width for width in widths), *body])


def _line(row: list[str], widths: list[int], ruler: list[str]) -> str:
    # Any row may open a message, where Telegram would strip its leading spaces.
    cells = [row[0] or "·", *row[1:]]
    rules = ["", *ruler[1 : len(cells)]]
    padded = (
        _pad(cell, widths[column], rule)
        for column, (cell, rule) in enumerate(zip_longest(cells, rules, fillvalue=""))
    )
    return " | ".join(padded).rstrip()


def _pad(cell: str, width: int, rule: str) -> str:
    room = max(0, width - display_width(cell))
    left = 0
    if rule.endswith(":"):
        left = room // 2 if rule.startswith(":") else room
    return " " * left + cell + " " * (room - left)
