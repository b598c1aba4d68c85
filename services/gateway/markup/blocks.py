"""Write a whole answer, block by block."""

import re

from markdown_it.token import Token

from services.gateway.markup.canvas import Canvas
from services.gateway.markup.characters import is_blank
from services.gateway.markup.inline import write_inline
from services.gateway.markup.parser import PARSER
from services.gateway.markup.tables import lay_out

_RULE = "─" * 10
_INDENT = "   "
_BULLETS = {"-": "•", "*": "•"}
_LANGUAGE = re.compile(r"[A-Za-z][A-Za-z0-9_+#.-]{0,31}(?!\S)")


def write_blocks(markdown: str) -> Canvas:
    writer = _Writer(markdown.split("\n"))
    for token in PARSER.parse(markdown):
        writer.write(token)
    return writer.canvas


class _Writer:
    def __init__(self, source_lines: list[str]) -> None:
        self.canvas = Canvas()
        self._source_lines = source_lines
        self._list_depth = 0
        self._line_begun = True  # the next block belongs on the present line

    def write(self, token: Token) -> None:
        if token.type == "inline":
            write_inline(self.canvas, token)
        elif token.type.endswith(("_list_open", "_list_close")):
            self._list_depth += token.nesting
        elif token.nesting > 0:
            self._open(token)
        elif token.nesting < 0:
            self._close(token)
        else:
            self._write_leaf(token)

    def _open(self, token: Token) -> None:
        if token.type == "list_item_open":
            self._begin_line(token, self._list_depth - 1)
            self.canvas.write(f"{token.info}{_BULLETS.get(token.markup, token.markup)} ")
        elif token.type == "blockquote_open":
            self._begin_line(token)
            self.canvas.open("blockquote")
        else:
            self._begin_line(token, self._list_depth)
            if token.type == "heading_open":
                self.canvas.open("bold")

    def _close(self, token: Token) -> None:
        if token.type == "blockquote_close":
            self.canvas.close("blockquote")
        elif token.type == "heading_close":
            self.canvas.close("bold")
        self._line_begun = False

    def _write_leaf(self, token: Token) -> None:
        self._begin_line(token)
        if token.type == "hr":
            self.canvas.write(_RULE)
        elif token.type == "table":
            self.canvas.write_code("pre", lay_out(token.meta["rows"], token.meta["ruler"]))
        else:
            self._write_code(token.content.strip("\n"), token.info.strip())
        self._line_begun = False

    def _write_code(self, code: str, info: str) -> None:
        """Whatever follows the opening fence and is not a language becomes a caption."""
        if is_blank(code):
            self.canvas.write(info)
            return
        match = _LANGUAGE.match(info)
        language = match[0] if match else None
        if caption := info.removeprefix(language or "").strip():
            self.canvas.write(caption + "\n")
        self.canvas.write_code("pre", code, language)

    def _begin_line(self, token: Token, depth: int = 0) -> None:
        """Move to a new line, leaving a blank one where the author did."""
        if not self._line_begun:
            above = self._source_lines[token.map[0] - 1] if token.map else ""
            self.canvas.write(("\n" if above.strip("> \t") else "\n\n") + _INDENT * depth)
        self._line_begun = True
