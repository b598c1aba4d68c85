"""Takes a Telegram Desktop export into the owner's memory, as past conversation."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, tzinfo
from pathlib import Path

from services.soulstore.custody import Custody
from services.soulstore.documents import as_line
from services.soulstore.memory.chat_export import telegram
from services.soulstore.memory.records import FOLDER, ImportedRecord
from services.soulstore.soul import Soul
from shared.messages.base import OWNER

_BATCH_MESSAGES, _BATCH_CHARACTERS = 1000, 200_000
_PAUSE_SECONDS = 0.01  # the lock is not fair: a waiting bot needs a moment to take it
_SENDERS_LISTED = 8


@dataclass(frozen=True)
class Report:
    added: int
    known: int
    wordless: int

    def __str__(self) -> str:
        return (
            f"Messages imported: {self.added:,}. Already there: {self.known:,}. "
            f"Skipped, as service messages or media without words: {self.wordless:,}."
        )


def import_chat(
    custody: Custody,
    file: Path,
    me: str,
    progress: Callable[[int, int], None],
    zone: tzinfo = UTC,
) -> Report:
    """Raises `ValueError` before anything is written. `zone` is for exports that name none."""
    me, chat = _bare(me), telegram.chat_id(file)
    total, wordless = _survey(file, me)
    done = added = 0
    progress(done, total)
    for batch in _batches(_records(file, me, chat, zone)):
        with custody.held() as soul:
            added += _keep(soul, batch)
        done += len(batch)
        progress(done, total)
        time.sleep(_PAUSE_SECONDS)
    return Report(added, total - added, wordless)


def _bare(sender: str | None) -> str:
    return (sender or "").strip().removeprefix("user")


def _survey(file: Path, me: str) -> tuple[int, int]:
    """How many messages have words, and how many have none."""
    senders, worded = Counter[tuple[str, str | None]](), Counter[bool]()
    for entry in telegram.entries(file):
        worded[bool(entry.wording())] += 1
        if entry.from_id:
            senders[entry.from_id, entry.name] += 1
    if senders and not any(_bare(sender) == me for sender, _ in senders):
        found = ", ".join(
            f"{sender} ({name or 'deleted account'})"
            for (sender, name), _ in senders.most_common(_SENDERS_LISTED)
        )
        raise ValueError(" ".join(f"no message is from {me}; --me takes one of: {found}".split()))
    return worded[True], worded[False]


def _records(file: Path, me: str, chat: str, zone: tzinfo) -> Iterator[ImportedRecord]:
    for entry in telegram.entries(file):
        if text := entry.wording():
            yield ImportedRecord(
                id=f"export-{me}-{chat}-{entry.id}",  # each account numbers its own messages
                at=entry.at(zone),
                scope=OWNER,
                chat=f"export-{chat}",
                speaker=entry.name or "Deleted account",
                by_owner=_bare(entry.from_id) == me,
                text=text,
            )


def _batches(records: Iterator[ImportedRecord]) -> Iterator[list[ImportedRecord]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.text)
        if len(batch) == _BATCH_MESSAGES or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _keep(soul: Soul, batch: list[ImportedRecord]) -> int:
    new = {record.id: record for record in batch if not soul.index.has(record.id)}
    logs: dict[str, list[bytes]] = defaultdict(list)
    for record in new.values():
        # Live records go to the last log by name, and that must never be one of these.
        month = min(record.at, soul.clock.now()).astimezone(UTC)
        logs[f"{FOLDER}/{month:%Y-%m}.imported.jsonl"].append(as_line(record))
    if logs:
        append = {log: b"".join(lines) for log, lines in logs.items()}
        soul.write("import chat", "owner", append=append)
    return len(new)
