"""Soul Guard: the allow-list of what an evolution may write. Everything else is refused."""

import re
from collections.abc import Mapping
from io import BytesIO
from tokenize import detect_encoding

from shared.shell import Tree, is_evolvable, is_test

Changes = Mapping[str, bytes | None]  # None: deleted

MOST_FILES, MOST_BYTES = 60, 500_000
# What would make a diff read differently from how it runs: controls, and marks that reorder text.
_MISLEADING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def changes_between(before: Tree, after: Tree) -> dict[str, bytes | None]:
    paths = sorted({*before, *after})
    return {path: after.get(path) for path in paths if before.get(path) != after.get(path)}


def objection_to_write(path: str, content: bytes | None, before: Tree) -> str | None:
    """`before` is the code at the safety tag."""
    shown = ascii(path[:100])
    if is_test(path) and path in before:
        return f"{shown} is a test that exists already"
    if not is_test(path) and not is_evolvable(path):
        return f"{shown} is outside the allow-list"
    try:
        is_plain = not _MISLEADING.search((content or b"").decode())
        if path.endswith(".py"):  # under `# coding: utf-7` a comment can hold a line of code
            encoding, _ = detect_encoding(BytesIO(content or b"").readline)
            is_plain &= encoding in ("utf-8", "utf8", "utf-8-sig")
    except (UnicodeDecodeError, SyntaxError):
        is_plain = False
    return None if is_plain else f"{shown} is not plain UTF-8 text with LF line ends"


def objection_to_changes(changes: Changes, before: Tree) -> str | None:
    if len(changes) > MOST_FILES or sum(len(each or b"") for each in changes.values()) > MOST_BYTES:
        return f"one evolution may change {MOST_FILES} files of {MOST_BYTES // 1000} kB in all"
    objections = (objection_to_write(path, content, before) for path, content in changes.items())
    return next(filter(None, objections), None)
