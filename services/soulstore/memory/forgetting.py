"""Takes what a person wants forgotten out of every file."""

import json
from collections.abc import Iterable, Iterator, Set
from pathlib import Path
from typing import Any

from services.soulstore import notebooks
from services.soulstore.documents import as_line
from services.soulstore.memory import facts
from services.soulstore.memory.database import Scrub
from services.soulstore.memory.notes import NOTEBOOKS
from services.soulstore.memory.records import FOLDER, ErasedRecord, own_id
from services.soulstore.reminders import book
from services.soulstore.soul import Soul
from shared.files import replace_file
from shared.messages.base import OWNER
from shared.messages.memory import Selection
from shared.soul_format.layout import SET_ASIDE, names_in


def obstacle(soul: Soul) -> str | None:
    """A disputed file is not ours to rewrite, and would keep what was to be forgotten."""
    soul.vault.check(filter(holds_words, {*soul.vault.seals, *names_in(soul.vault.root)}))
    if disputed := [name for name in soul.vault.ledger.disputes if holds_words(name)]:
        return (
            f"Nothing was erased: {disputed[0]} was changed from outside, "
            "and my owner has to accept or restore it first."
        )
    return None


def traces(soul: Soul, selection: Selection) -> set[str]:
    """The ids and texts by which other copies of the selection can be recognised."""
    ids = selection.all_ids()
    found = set(ids)
    for _, _, doomed in _in_logs(soul, selection.scope, ids, set()):
        found.update(_texts(list(doomed.values())))
    return found


def erase(soul: Soul, selection: Selection) -> Scrub | None:
    """What it returns is still to be done to the index."""
    soul.index.catch_up(soul.vault)
    messages: set[tuple[str, int]] = set()
    scope, selected = selection.scope, selection.all_ids()
    ids, rewritten = set(selected), {}
    if scope == OWNER:
        ids |= notebooks.to_forget(soul, "", ids)  # also what was drawn since the owner was asked
        rewritten = notebooks.without(soul, ids)
    book.erase(soul, ids, _copies_set_aside(soul))
    for name, lines, doomed in _in_logs(soul, scope, selected, messages):
        rewritten[name] = b"".join(_remains(doomed[x]) if x in doomed else x for x in lines) or None
        ids.update(record["id"] for record in doomed.values())
    for copy in _copies_set_aside(soul):
        lines = copy.read_bytes().splitlines(keepends=True)
        if doomed := dict(_doomed(lines, scope, selected, messages)):
            replace_file(copy, b"".join(line for line in lines if line not in doomed))
    if rewritten:
        soul.vault.commit("erase", "gateway", replace=rewritten)
    return soul.index.erase(soul.vault, ids)


def finish(soul: Soul, scrub: Scrub | None) -> None:
    if scrub:
        soul.index.finish(soul.vault, scrub)


def _in_logs(
    soul: Soul, scope: str, ids: Set[str], messages: set[tuple[str, int]]
) -> Iterator[tuple[str, list[bytes], dict[bytes, dict[str, Any]]]]:
    """Each log that has doomed lines, with all its lines and with those."""
    without = soul.index.logs_without(soul.vault, ids)
    for name in sorted(filter(_is_memory, soul.vault.seals)):
        if name not in without or not messages.isdisjoint(soul.index.edited_in(name)):
            lines = list(soul.vault.lines(name))
            if doomed := dict(_doomed(lines, scope, ids, messages)):
                yield name, lines, doomed


def _doomed(
    lines: Iterable[bytes], scope: str, ids: Set[str], messages: set[tuple[str, int]]
) -> Iterator[tuple[bytes, dict[str, Any]]]:
    """The selected lines, and later edits of their messages, which are added to `messages`."""
    for line in lines:
        is_selected = own_id(line) in ids
        if not is_selected and b'"correction"' not in line:
            continue
        try:
            record = json.loads(line.decode("utf-8-sig"))
            said = record.get("said", [])
            if record["scope"] != scope:
                continue
            if is_selected and record["type"] == "exchange":
                messages.update((record["chat"], words["id"]) for words in said)
            if is_selected or (record["chat"], said["id"]) in messages:
                yield line, record
        except (ValueError, LookupError, TypeError, AttributeError):  # damaged by hand
            if is_selected:
                yield line, {"id": own_id(line)}


def _remains(record: dict[str, Any]) -> bytes:
    """An imported message leaves its id, so that the next import does not bring it back."""
    if record.get("type") not in ("imported", "erased"):
        return b""
    return as_line(ErasedRecord(**{key: record[key] for key in ("id", "at", "scope", "chat")}))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _texts(each)
    elif isinstance(value, dict):
        yield from (value[key] for key in ("text", "reply") if value.get(key))
        yield from _texts(value.get("said"))


def _is_memory(name: str) -> bool:
    """An editor's backup of one counts too."""
    return name.startswith((facts.FACTS, f"{FOLDER}/"))


def holds_words(name: str) -> bool:
    return _is_memory(name) or name.startswith((book.REMINDERS, *NOTEBOOKS))


def _copies_set_aside(soul: Soul) -> list[Path]:
    copies = (soul.vault.root / SET_ASIDE).rglob("*")
    return [path for path in copies if path.is_file() and not path.is_symlink()]
