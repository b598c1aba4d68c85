"""Reads and writes the soul's files.

Each file has a verified copy, and that copy is what the bot runs on. A file that someone else
changed is *disputed*: it is left as it is, while the copy goes on taking writes.
"""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any

from services.soulstore.vault.hashes import Hashes
from services.soulstore.vault.journal import Journal, make_folder
from shared.clock import Clock
from shared.files import replace_file
from shared.soul_format.layout import CORE, LEDGER, VERIFIED, names_in
from shared.soul_format.ledger import BROKEN, CARRY, BrokenLedger, Ledger
from shared.soul_format.seals import EMPTY_LOG, Seal, extended, seal_of, seal_on_disk

SEGMENT_ENTRIES = 1000
_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Unverified(Exception):
    """Neither a file nor its copy is what the ledger says, so only the owner can settle it."""


def copy_of(name: str) -> str:
    return f"{VERIFIED}/{name}"


class Vault:
    """Not for two threads at once, and only under `locked`."""

    def __init__(self, root: Path, clock: Clock) -> None:
        self.root, self._clock = root, clock
        self._journal = Journal(root)
        self._unsettled = True
        (root / VERIFIED).mkdir(mode=0o750, exist_ok=True)
        self.hashes = Hashes(root, root / VERIFIED / ".hashes")
        self.ledger = Ledger(root / LEDGER)
        self._length = root / VERIFIED / ".ledger-length"
        self.catch_up()

    def catch_up(self) -> bool:
        """Take in what other processes wrote since the lock was last held. True if they did."""
        before = self.ledger.seq
        self._unsettled |= self._journal.is_open()
        self._settle()
        try:
            self.ledger.catch_up()
            if not before:
                self._expect_whole_ledger()
        except BrokenLedger as damage:
            if not self.ledger.seq:
                self.ledger.seals = self._salvaged_seals()
            self.start_segment(BROKEN, str(damage))  # the evidence stays
        return self.ledger.seq != before

    def start_segment(self, action: str, note: str | None = None) -> None:
        ledger = self.ledger
        entry = ledger.next(
            self._clock.now(), "soulstore", action, dict(ledger.seals), ledger.disputes
        ).model_copy(update={"since": ledger.since or None, "note": note})
        number = max([ledger.segment, *(int(path.stem) for path in ledger.segments())]) + 1
        make_folder(ledger.folder)
        replace_file(ledger.path_of(number), entry.line())
        ledger.segment, ledger.entries_in_segment, ledger.size = number, 0, 0
        ledger.apply(entry)
        if action != CARRY:
            self.save_notes()

    def save_notes(self) -> None:
        """For the next start: what need not be hashed again, and how long the ledger was."""
        self.hashes.save()
        with suppress(OSError):
            if self._noted_length() != self.ledger.seq:
                replace_file(self._length, str(self.ledger.seq).encode())

    @property
    def seals(self) -> Mapping[str, Seal]:
        return self.ledger.seals

    def read(self, name: str) -> bytes:
        """The verified content; empty for a file that the soul does not have."""
        return b"".join(self.lines(name))

    def lines(self, name: str, start: int = 0) -> Iterator[bytes]:
        self._settle()
        self._need_copy(name)
        if name in self.seals:
            with (self.root / copy_of(name)).open("rb") as file:
                file.seek(start)
                yield from file

    def commit(
        self,
        action: str,
        by: str,
        *,
        append: Mapping[str, bytes] = _NOTHING,
        replace: Mapping[str, bytes | None] = _NOTHING,
        settles: Iterable[str] = (),
    ) -> None:
        """All of it or none. `settles` names disputed files that `replace` may overwrite."""
        settled = set(settles)
        touched = [name for name in (*append, *replace) if name not in settled]
        self.check(touched)
        for name in touched:
            self._need_copy(name)
        seals: dict[str, Seal | None] = {
            name: extended(self.seals.get(name, EMPTY_LOG), io.BytesIO(lines))
            for name, lines in append.items()
        }
        seals |= {n: None if c is None else seal_of(n, c) for n, c in replace.items()}
        disputes = {n: seal for n, seal in self.ledger.disputes.items() if n not in settled}
        self._write(action, by, seals, disputes, append, replace)

    def check(self, names: Iterable[str]) -> None:
        """Open a dispute over each of these files that is not what the ledger says."""
        self._settle()
        changed = {
            name: self.seals.get(name)
            for name in names
            if name not in self.ledger.disputes and not self._is_intact(name)
        }
        if changed:
            disputes = self.ledger.disputes | changed
            self._write("changed from outside", "soulstore", {}, disputes, {}, {})

    def has_verified(self, name: str) -> bool:
        """Whether the content that the ledger describes can be had. Mends the copy if need be."""
        seal = self.seals.get(name)
        if seal is None or self.hashes.seal(copy_of(name)) == seal:
            return True
        twins = (
            each for each, its_seal in self.seals.items() if its_seal == seal
        )  # as in a snapshot
        source = next((each for each in twins if self.hashes.seal(each) == seal), None)
        if source is None:
            return False
        copy = self.root / copy_of(name)
        make_folder(copy.parent)
        replace_file(copy, (self.root / source).read_bytes())
        return self.hashes.seal(copy_of(name)) == seal

    def _noted_length(self) -> int:
        with suppress(OSError, ValueError):
            return int(self._length.read_bytes())
        return 0

    def _expect_whole_ledger(self) -> None:
        """A ledger without its last lines is still a sound chain, and so is none at all."""
        if not self.ledger.seq and not self._salvaged_seals().keys().isdisjoint(CORE):
            raise BrokenLedger(
                "the ledger was missing or empty, so I took my files as I found them"
            )
        if (lost := self._noted_length() - self.ledger.seq) > 0:
            raise BrokenLedger(f"the ledger was cut short by {lost} of its entries")

    def _salvaged_seals(self) -> dict[str, Seal]:
        """With no ledger, the copies are the best witness; with no copies, the files."""
        folder = self.root / VERIFIED if names_in(self.root / VERIFIED) else self.root
        names = filter(str.isprintable, names_in(folder))
        return {name: seal for name in names if (seal := seal_on_disk(folder / name))}

    def _need_copy(self, name: str) -> None:
        if not self.has_verified(name):
            raise Unverified(name)

    def _is_intact(self, name: str) -> bool:
        if name not in self.seals:
            return not os.path.lexists(self.root / name)
        return self.hashes.seal(name) == self.seals[name]

    def _write(
        self,
        action: str,
        by: str,
        seals: dict[str, Seal | None],
        disputes: dict[str, Seal | None],
        append: Mapping[str, bytes],
        replace: Mapping[str, bytes | None],
    ) -> None:
        def places(name: str) -> list[str]:
            return [copy_of(name)] if name in disputes else [copy_of(name), name]

        ledger, now = self.ledger, self._clock.now()
        if ledger.entries_in_segment >= SEGMENT_ENTRIES:
            self.start_segment(CARRY)
        entry = ledger.next(
            now, by, action, seals, None if disputes == ledger.disputes else disputes
        )
        # A new log is written whole, since a stray copy of that name must not be added to.
        grown = {name: lines for name, lines in append.items() if name in self.seals}
        whole = {**{name: append[name] for name in append.keys() - grown}, **replace}
        self._unsettled = True
        try:
            self._journal.commit(
                str(ledger.path.relative_to(self.root)),
                entry.line(),
                {place: lines for name, lines in grown.items() for place in places(name)},
                {place: content for name, content in whole.items() for place in places(name)},
            )
            ledger.apply(entry)
        finally:
            self._settle()
        for name, seal in seals.items():
            for place in places(name):
                self.hashes.written(place, seal)

    def _settle(self) -> None:
        if self._unsettled:
            self._journal.settle()
            self._unsettled = False
