"""Hashes the soul itself, against a ledger head that it remembers. It trusts no other service."""

import asyncio
import fcntl
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import structlog

from services.guardian.herald import Herald
from services.guardian.records import Witnessed
from shared.bus import Delivery
from shared.files import locked
from shared.messages.evolution import CheckIntegrity, Integrity, LedgerMark
from shared.runtime import Runtime
from shared.soul_format.audit import change_in
from shared.soul_format.layout import JOURNAL, LEDGER, Stamp, names_in, stamp_of
from shared.soul_format.ledger import BrokenLedger, Ledger
from shared.soul_format.seals import Seal, is_log, seal_on_disk

log = structlog.get_logger()

_NAMED_AT_MOST = 10
_GONE = "its folder is gone"


class Mismatch(NamedTuple):
    id: str  # the same for as long as the damage is
    text: str
    is_disputed: bool  # soulstore has seen it too, and shows the owner the diff


class Inspector:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._intact: dict[str, tuple[Stamp | None, Seal | None]] = {}
        self._excused = False

    def inspect(self, last: Witnessed | None) -> tuple[Witnessed | None, list[Mismatch]] | None:
        """None if a write was cut off by a crash: soulstore gets one chance to settle it."""
        try:
            return self._inspect(last)
        except FileNotFoundError:
            return last, [Mismatch(_GONE, _GONE, is_disputed=False)]

    def disputed_since(self, mark: LedgerMark) -> set[str]:
        """The files that soulstore found changed after `mark`, even if they are settled by now."""
        ledger = Ledger(self._root / LEDGER)
        with locked(self._root, fcntl.LOCK_SH):
            later = [path for path in ledger.segments() if int(path.stem) >= mark.segment]
            entries = (each for path in later for each in ledger.replay(path, trust_start=True))
            return {name for each in entries if each.seq > mark.seq for name in each.disputes or ()}

    def _inspect(self, last: Witnessed | None) -> tuple[Witnessed | None, list[Mismatch]] | None:
        with locked(self._root, fcntl.LOCK_SH):
            journal = stamp_of(self._root / JOURNAL)
            self._excused = bool(journal and journal[1]) and not self._excused
            if self._excused:
                return None
            ledger, found = self._follow_ledger(last)
            names = sorted({*ledger.seals, *names_in(self._root)})
            found += filter(None, (self._mismatch(name, ledger) for name in names))
        seen = Witnessed(segment=ledger.segment, seq=ledger.seq, head=ledger.head)
        return seen if ledger.seq else last, found

    def _follow_ledger(self, last: Witnessed | None) -> tuple[Ledger, list[Mismatch]]:
        if last:
            ledger = Ledger(self._root / LEDGER)
            with suppress(BrokenLedger, OSError):
                entries = ledger.replay(ledger.path_of(last.segment), trust_start=True)
                if any(ledger.head == last.head for _ in entries):
                    ledger.catch_up()
                    return ledger, []
        ledger = Ledger(self._root / LEDGER)
        with suppress(BrokenLedger, OSError):
            ledger.catch_up()
        if not last:
            return ledger, []
        text = f"the ledger no longer follows on from entry {last.seq}, which I saw"
        return ledger, [Mismatch(f"{LEDGER}:{last.head}", text, is_disputed=False)]

    def _mismatch(self, name: str, ledger: Ledger) -> Mismatch | None:
        sealed, path = ledger.seals.get(name), self._root / name
        state = stamp_of(path), sealed
        if is_log(name) and self._intact.get(name) == state:
            return None  # years of conversation are read again only if something touched them
        if not (change := change_in(self._root, name, sealed)):
            self._intact[name] = state
            return None
        found, shown = seal_on_disk(path), os.fsencode(name).decode(errors="backslashreplace")
        return Mismatch(
            f"{shown}:{found and found.hash}", f"{shown} {change}", name in ledger.disputes
        )


class Witness:
    def __init__(self, runtime: Runtime, herald: Herald) -> None:
        self._clock, self._herald = runtime.clock, herald
        self._inspector = Inspector(runtime.home.soul)
        self._lock = asyncio.Lock()
        self.mismatches: list[Mismatch] = []

    async def run(self) -> None:
        """At start and on waking. The heartbeat checks too."""
        while True:
            await self.check()
            await self._herald.woke.wait()
            self._herald.woke.clear()

    async def on_gate(self, question: CheckIntegrity, _: Delivery) -> Integrity:
        """Evolution's integrity gate."""
        if not await self.check():
            await self.check()  # a write that was cut off is excused only once
        records = self._herald.records
        found = [each.text for each in self.mismatches]
        if records.ledger_doubted:
            found.append("the ledger was rewritten")
        if question.since and not found:
            settled = await asyncio.to_thread(self._inspector.disputed_since, question.since)
            found += (f"{name} was changed from outside" for name in sorted(settled))
        if found or not records.ledger:
            return Integrity(objection="; ".join(found[:3]) or "the soul has no ledger")
        return Integrity(mark=LedgerMark(segment=records.ledger.segment, seq=records.ledger.seq))

    async def check(self) -> bool:
        """False if the soul could not be judged this time."""
        records = self._herald.records
        async with self._lock:
            if not (result := await asyncio.to_thread(self._inspector.inspect, records.ledger)):
                return False
            records.ledger, self.mismatches = result
            if any(each.id.startswith(f"{LEDGER}:") for each in self.mismatches):
                records.ledger_doubted = True
            news = [each for each in self.mismatches if each.id not in records.mismatches]
            records.mismatches = {each.id for each in self.mismatches}
        for mismatch in news:
            records.condition.switch.fail(mismatch.id, "a mismatch in the soul", self._clock.now())
        if untold := [each.text for each in news if not each.is_disputed]:
            log.error("mismatch", files=len(untold))
            listed = "; ".join(untold[:_NAMED_AT_MOST]) + "; …" * (len(untold) > _NAMED_AT_MOST)
            self._herald.tell(f"Guardian finds my soul changed from outside: {listed}. See /soul.")
        await self._herald.announce()
        return True
