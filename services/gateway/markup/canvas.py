"""Collect text and its formatting, nested only in ways Telegram accepts."""

from collections import Counter

from services.gateway.markup.model import Span

_STYLES = ("bold", "italic", "strikethrough")


class Canvas:
    def __init__(self) -> None:
        self.spans: list[Span] = []
        self._pieces: list[str] = []
        self._length = 0
        self._depths: Counter[str] = Counter()
        self._starts: dict[str, int] = {}

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def write(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)

    def open(self, kind: str) -> None:
        """Start formatting. A kind opened within itself merges into the outer span."""
        self._depths[kind] += 1
        self._starts.setdefault(kind, self._length)

    def close(self, kind: str, url: str | None = None) -> None:
        self._depths[kind] -= 1
        if not self._depths[kind]:
            self._mark(kind, self._starts.pop(kind), url=url)

    def write_code(self, kind: str, code: str, language: str | None = None) -> None:
        """Write `code` or `pre`, which may share no character with a style or a link."""
        if "text_link" in self._starts:
            self.write(code)
            return
        for style in _STYLES:
            if style in self._starts:
                self._mark(style, self._starts[style])
                self._starts[style] = self._length + len(code)
        self.write(code)
        self._mark(kind, self._length - len(code), language=language)

    def _mark(
        self, kind: str, start: int, url: str | None = None, language: str | None = None
    ) -> None:
        if start < self._length:
            self.spans.append(Span(kind, start, self._length, url, language))
