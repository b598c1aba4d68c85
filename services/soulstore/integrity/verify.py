"""The thorough check: it trusts no remembered hash, and changes nothing."""

from dataclasses import dataclass

from services.soulstore.soul import Soul
from shared.soul_format.audit import LAST_ENTRY_CHANGED, Segment, breaks_in, changes_in
from shared.soul_format.fingerprint import Fingerprint
from shared.soul_format.layout import CORE, VITALS


@dataclass(frozen=True)
class Report:
    problems: tuple[str, ...]
    files: int
    entries: int
    fingerprint: str | None  # None if a core file is not as the ledger says

    @property
    def ok(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        if self.problems:
            return "\n".join(["The soul is not intact:", *(f"- {each}" for each in self.problems)])
        return (
            f"The soul is intact: {self.files:,} files match the ledger's "
            f"{self.entries:,} entries.\nFingerprint: {self.fingerprint}"
        )


def verify(soul: Soul) -> Report:
    root, ledger = soul.vault.root, soul.vault.ledger
    segments = [Segment.read(path) for path in ledger.segments()]
    problems = breaks_in(segments)
    if not problems and [last.head for last in segments[-1:]] != [ledger.head]:
        problems.append(LAST_ENTRY_CHANGED)
    changes = changes_in(root, ledger.seals)
    problems += [f"{n if n.isprintable() else ascii(n)} {change}" for n, change in changes.items()]
    fingerprint = None
    if all(name in ledger.seals and name not in changes for name in CORE):
        contents = {name: (root / name).read_bytes() for name in CORE}
        found = Fingerprint.of(contents)
        fingerprint = found.hash
        if stale := found.changed_since(Fingerprint.stored_in(contents[VITALS])):
            problems.append(f"the fingerprint in {VITALS} does not match {', '.join(stale)}")
    return Report(tuple(problems), len(ledger.seals), ledger.seq, fingerprint)
