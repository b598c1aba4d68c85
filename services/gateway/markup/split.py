"""Cut formatted text into messages that Telegram accepts."""

import re
from bisect import bisect_left
from collections import deque

from services.gateway.markup.characters import is_blank
from services.gateway.markup.model import Entity, Part, Span

MAX_UNITS = 4096
MAX_ENTITIES = 100
# Telegram refuses at about 9,500, and does not say whether the text counts too.
MAX_LINK_BYTES = 5000

# Telegram strips a message's leading spaces, so indented code cannot come first.
# An invisible guard would be copied along with the code and break it.
LEAD_IN = "…\n"

# Best first. Each is greedy, so it finds the last edge of its kind.
_EDGES = [
    re.compile(f".*{edge}", re.DOTALL)
    for edge in (r"\n\n(?=\S)", r"\n(?=\S)", r"\n", r"[ \t]", r"[。！？；，、](?=.)")
]
_NOT_SPACE = re.compile(r"\S")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def split(text: str, spans: list[Span]) -> list[Part]:
    pending = deque(sorted(spans, key=lambda span: (span.start, -span.end, _nesting(span))))
    parts = []
    end = 0
    while visible := _NOT_SPACE.search(text, end):
        first = visible.start()
        touched = _take(pending, first, first + MAX_UNITS)
        start = _indentation_start(text, end, first, touched)
        lead_in = LEAD_IN if start < first else ""
        limit = min(_text_limit(text, start, MAX_UNITS - len(lead_in)), _span_limit(touched, text))
        end = _best_edge(text, first, limit)
        body = text[start:end].rstrip()
        if not is_blank(body):
            parts.append(_part(lead_in + body, start, len(lead_in), touched))
        pending.extendleft(span for span in reversed(touched) if span.end > end)
    return parts


def _nesting(span: Span) -> int:
    """Of spans over the same text, the quote is outermost."""
    return 0 if span.type == "blockquote" else 1


def _take(pending: deque[Span], start: int, end: int) -> list[Span]:
    """Remove and return the spans that touch a range, up to the first that cannot fit."""
    taken: list[Span] = []
    while pending and pending[0].start < end and len(taken) <= MAX_ENTITIES:
        span = pending.popleft()
        if span.end > start:
            taken.append(span)
    return taken


def _indentation_start(text: str, earliest: int, first: int, spans: list[Span]) -> int:
    """Where a part begins: at its first visible character, or in code at that line's start."""
    for span in spans:
        if span.type == "pre" and span.start <= first:
            line_start = text.rfind("\n", earliest, first) + 1
            return max(line_start, earliest, span.start, first - MAX_UNITS // 4)
    return first


def _text_limit(text: str, start: int, units: int) -> int:
    encoded = text[start : start + units].encode("utf-16-le")[: 2 * units]
    return start + len(encoded.decode("utf-16-le", "ignore"))  # drops half a surrogate pair


def _span_limit(spans: list[Span], text: str) -> int:
    link_bytes = 0
    for count, span in enumerate(spans, 1):
        link_bytes += len((span.url or "").encode())
        if count > MAX_ENTITIES or link_bytes > MAX_LINK_BYTES:
            return span.start
    return len(text)


def _best_edge(text: str, start: int, limit: int) -> int:
    """Where to cut, giving up at most half of the room for a better edge."""
    if not _NOT_SPACE.search(text, limit):
        return limit
    for edge in _EDGES:
        # An edge is whitespace or looks ahead, so it may end one past the limit.
        if match := edge.match(text, (start + limit) // 2, limit + 1):
            return min(match.end(), limit)
    return limit


def _part(text: str, start: int, lead_in: int, spans: list[Span]) -> Part:
    """Clip spans to a part whose text, after `lead_in` characters, begins at `start`."""
    astral = [match.start() for match in _ASTRAL.finditer(text)]
    entities = []
    for span in spans:
        left = max(span.start - start, 0) + lead_in
        right = min(span.end - start + lead_in, len(text))
        if left < right:
            offset, end = (index + bisect_left(astral, index) for index in (left, right))
            entities.append(Entity(span.type, offset, end - offset, span.url, span.language))
    return Part(text, tuple(entities))
