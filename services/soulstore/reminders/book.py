"""`reminders.json`. What has ended stays a while, so that nothing brings it back."""

from collections import Counter
from collections.abc import Iterable, Set
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from pydantic import Field

from services.soulstore.documents import Document, as_file, parse
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import Unverified
from shared.files import replace_file
from shared.messages.base import Chat
from shared.messages.reminders import Reminder

REMINDERS = "reminders.json"
_ENDED_STAY, _MOST_ENDED = timedelta(days=30), 100  # in each scope


class Book(Document):
    reminders: list[Reminder] = Field(default_factory=list)


def held(soul: Soul) -> list[Reminder]:
    return soul.view(REMINDERS, _parsed, Book()).reminders


def put(soul: Soul, action: str, by: str, *changed: Reminder) -> None:
    """Add these, or put them in the place of their earlier selves."""
    book, now = _parsed(soul.vault.read(REMINDERS)), soul.clock.now()
    reminders = {each.id: each for each in (*book.reminders, *changed)}
    ended = sorted(((r.ended, r.id) for r in reminders.values() if r.ended), reverse=True)
    counted: Counter[str] = Counter()
    for moment, each in ended:
        counted[scope := reminders[each].scope] += 1
        if counted[scope] > _MOST_ENDED or now - moment > _ENDED_STAY:
            del reminders[each]
    soul.write(action, by, replace={REMINDERS: _with(book, reminders.values())})


def move_group(soul: Soul, old: int, new: int) -> None:
    theirs = (each for each in held(soul) if each.chat.id == old)
    if moved := [each.model_copy(update={"chat": Chat(id=new)}) for each in theirs]:
        put(soul, "move reminders", "gateway", *moved)


def erase(soul: Soul, ids: Set[str], copies: Iterable[Path]) -> None:
    for copy in (each for each in copies if each.name.startswith(REMINDERS)):
        content = copy.read_bytes()
        if any(each.encode() in content for each in ids):
            try:
                replace_file(copy, _without(content, ids))
            except ValueError:  # damaged by hand, so there is no telling which words are whose
                copy.unlink()
    if any(each.id in ids for each in held(soul)):
        rest = _without(soul.vault.read(REMINDERS), ids)
        soul.write("erase", "gateway", replace={REMINDERS: rest})


def caught_up(soul: Soul, imported: bytes) -> bytes:
    """An archive does not know what has rung or was cancelled here since it was made."""
    book, here = _parsed(imported), {}
    with suppress(Unverified, ValueError):
        here = {each.id: each for each in _parsed(soul.vault.read(REMINDERS)).reminders}
    latest = [max(each, here.get(each.id, each), key=_progress) for each in book.reminders]
    return imported if latest == book.reminders else _with(book, latest)


def _progress(reminder: Reminder) -> tuple[bool, float]:
    return bool(reminder.ended), reminder.last.timestamp() if reminder.last else 0


def _parsed(content: bytes) -> Book:
    return parse(Book, content) if content else Book()


def _with(book: Book, reminders: Iterable[Reminder]) -> bytes:
    return as_file(book.model_copy(update={"reminders": list(reminders)}))


def _without(content: bytes, ids: Set[str]) -> bytes:
    book = _parsed(content)
    return _with(book, (each for each in book.reminders if each.id not in ids))
