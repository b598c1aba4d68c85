"""Finds what a person wants forgotten, and takes it out of every file."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from pathlib import Path
from typing import Any

from services.soulstore.memory import facts
from services.soulstore.memory.records import is_conversation_log
from services.soulstore.memory.search.terms import terms
from services.soulstore.soul import Soul
from shared.files import replace_file
from shared.messages.memory import FindToForget, Forgettable, Selection
from shared.messages.soul import Passage
from shared.tokens import clip

_SAMPLES = 5
_ID = re.compile(rb'"id": ?"([^"]*)"')  # a record's own id comes before any other


def find(soul: Soul, query: FindToForget) -> Forgettable:
    """A fact goes with the exchange that it came from, and that exchange with the fact."""
    known, words = facts.held(soul, query.scope), query.words
    passages: Sequence[Passage] = ()
    if words is None:
        matched, turns = list(known), set(soul.index.everything(query.scope))
    elif re.fullmatch(r"#[0-9]{1,9}", words):
        matched = [each for each in known if each.record.number == int(words[1:])]
        turns = set()
    else:
        passages = soul.index.matching(query.scope, words)
        matched = [each for each in known if _holds_all(each, words)]
        turns = {passage.record for passage in passages}
    turns |= {each.record.turn for each in matched if each.record.turn}
    numbers = {each.record.number for each in matched}
    doomed = [e.record for e in known if e.record.number in numbers or e.record.turn in turns]
    samples = [each.text for each in doomed[-_SAMPLES:]] + [p.text for p in passages[-_SAMPLES:]]
    return Forgettable(
        selection=Selection(scope=query.scope, ids=(*turns, *(each.id for each in doomed))),
        facts=len(doomed),
        turns=len(turns),
        samples=tuple(clip(" ".join(text.split()), 25) for text in samples),
    )


def _holds_all(fact: facts.Held, words: str) -> bool:
    wanted = set(terms(words))
    return words.casefold() in fact.record.text.casefold() or bool(wanted and wanted <= fact.terms)


def obstacle(soul: Soul) -> str | None:
    """A disputed file is not ours to rewrite, and would keep what was to be forgotten."""
    soul.vault.check(_logs(soul))
    if disputed := [name for name in soul.vault.ledger.disputes if _is_memory(name)]:
        return (
            f"Nothing was erased: {disputed[0]} was changed from outside, "
            "and my owner has to accept or restore it first."
        )
    return None


def traces(soul: Soul, selection: Selection) -> set[str]:
    """The ids and texts by which other copies of the selection can be recognised."""
    found = set(selection.ids)
    for name in _logs(soul):
        for _, record in _doomed(soul.vault.lines(name), selection, set()):
            found.update(_texts(record))
    return found


def erase(soul: Soul, selection: Selection) -> None:
    messages: set[tuple[str, int]] = set()
    ids, rewritten = set(selection.ids), {}
    for name in _logs(soul):
        lines = list(soul.vault.lines(name))
        if doomed := dict(_doomed(lines, selection, messages)):
            rewritten[name] = b"".join(line for line in lines if line not in doomed) or None
            ids.update(record["id"] for record in doomed.values())
    for copy in _copies_set_aside(soul):
        lines = copy.read_bytes().splitlines(keepends=True)
        if doomed := dict(_doomed(lines, selection, messages)):
            replace_file(copy, b"".join(line for line in lines if line not in doomed))
    if rewritten:
        soul.vault.commit("erase", "gateway", replace=rewritten)
    soul.index.erase(soul.vault, ids)


def _doomed(
    lines: Iterable[bytes], selection: Selection, messages: set[tuple[str, int]]
) -> Iterator[tuple[bytes, dict[str, Any]]]:
    """The selected lines, and later edits of their messages, which are added to `messages`."""
    ids: Set[bytes] = {each.encode() for each in selection.ids}
    for line in lines:
        own_id = _ID.search(line)
        is_selected = bool(own_id and own_id[1] in ids)
        if not is_selected and b'"correction"' not in line:
            continue
        try:
            record = json.loads(line.decode("utf-8-sig"))
            said = record.get("said", [])
            if record["scope"] != selection.scope:
                continue
            if is_selected and record["type"] == "exchange":
                messages.update((record["chat"], words["id"]) for words in said)
            if is_selected or (record["chat"], said["id"]) in messages:
                yield line, record
        except (ValueError, LookupError, TypeError, AttributeError):  # damaged by hand
            if is_selected:
                yield line, {"id": own_id and own_id[1].decode()}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _texts(each)
    elif isinstance(value, dict):
        yield from (value[key] for key in ("text", "reply") if value.get(key))
        yield from _texts(value.get("said"))


def _is_memory(name: str) -> bool:
    return name == facts.FACTS or is_conversation_log(name)


def _logs(soul: Soul) -> list[str]:
    return sorted(filter(_is_memory, soul.vault.seals))


def _copies_set_aside(soul: Soul) -> list[Path]:
    copies = (soul.vault.root / "set-aside").rglob("*.jsonl")
    return [path for path in copies if path.is_file() and not path.is_symlink()]
