"""Find an ending of a long answer that can be rendered without the rest."""

import re

from services.gateway.markup.split import MAX_UNITS

_FENCE = re.compile(r"\n *+(?P<marker>`{3,}+|~{3,}+)(?P<info>[^`~\n]*+)(?=\n|\Z)")


def tail(markdown: str) -> str:
    """The last one to two messages' worth, with a code block that it cuts into reopened."""
    # Moving in whole steps keeps successive frames starting at the same place.
    start = (len(markdown.rstrip()) // MAX_UNITS - 1) * MAX_UNITS
    if start <= 0:
        return markdown
    line_start = markdown.rfind("\n", start - MAX_UNITS // 4, start) + 1
    start = line_start or start
    return _open_fence(markdown[:start]) + markdown[start:]


def _open_fence(head: str) -> str:
    """The line that opened the code block in which `head` ends, if it ends in one."""
    marker = info = ""
    for fence in _FENCE.finditer("\n" + head):
        if not marker:
            marker, info = fence["marker"], fence["info"]
        elif fence["marker"].startswith(marker) and not fence["info"].strip():
            marker = ""
    return f"{marker}{info}\n" if marker else ""
