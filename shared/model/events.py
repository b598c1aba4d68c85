"""Reads the Messages API's stream of events, a chunk at a time.

Each event is one `data:` line that names its own type, so the other lines are passed over.
"""

from collections.abc import AsyncIterable, AsyncIterator


async def whole_lines(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """The same bytes, cut only at the ends of lines."""
    unfinished = b""
    async for chunk in chunks:
        lines, newline, unfinished = (unfinished + chunk).rpartition(b"\n")
        if newline:
            yield lines + newline


def events_in(lines: bytes) -> list[bytes]:
    """Each as JSON."""
    found = (line[5:].strip() for line in lines.splitlines() if line.startswith(b"data:"))
    return list(filter(None, found))
