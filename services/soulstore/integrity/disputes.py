"""A file that someone else changed, and the two ways that the owner can settle it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from services.soulstore import documents as files
from services.soulstore.integrity.diffs import diff
from services.soulstore.integrity.set_aside import set_aside
from services.soulstore.integrity.validity import EDITABLE, objection
from services.soulstore.soul import Soul
from shared.messages.base import Button
from shared.messages.integrity import ACCEPT, RESTORE, Verdict
from shared.soul_format.audit import Change, change_in
from shared.soul_format.seals import Seal, is_log, seal_of

_LARGEST_COMPARED = 16 * 2**20
_INDISPENSABLE = (*EDITABLE, files.FORMAT, files.GENESIS_SEAL)
_NO_COPY = (
    "I have no sound copy of it, so what needs it has to wait. Put the right file back by hand"
)


def token_for(subject: str, *state: object) -> str:
    """Names a subject and one exact state of it, in few enough bytes for a button."""
    about, exactly = (hashlib.sha256(ascii(part).encode()).hexdigest() for part in (subject, state))
    return f"{about[:16]}.{exactly[:32]}"


def same_subject(token: str, other: str) -> bool:
    return token.partition(".")[0] == other.partition(".")[0]


def open_disputes(soul: Soul) -> list["Dispute"]:
    names = sorted(soul.vault.ledger.disputes, key=lambda name: (name not in EDITABLE, name))
    return [Dispute(soul, name) for name in names]


def caution(soul: Soul, *names: str) -> str:
    """A sentence to add to the answer, when work was done on a file that is in dispute."""
    soul.vault.check(names)
    if disputed := [name for name in names if name in soul.vault.ledger.disputes]:
        return (
            f"\n\n{', '.join(disputed)} was changed from outside, so I used my verified copy. "
            "Restore keeps that copy, and Accept replaces it. /soul shows the change."
        )
    return ""


@dataclass
class Dispute:
    """Good only while the lock is held."""

    soul: Soul
    name: str

    @cached_property
    def found(self) -> Seal | None:
        return self.soul.vault.hashes.seal(self.name)

    @cached_property
    def change(self) -> Change | None:
        """Against the file as it was when the dispute began."""
        return change_in(self.soul.vault.root, self.name, self._base)

    @property
    def token(self) -> str:
        since = self.soul.vault.ledger.since[self.name]
        return token_for(self.name, since, self.found or self.change)

    @property
    def has_copy(self) -> bool:
        return self.soul.vault.has_verified(self.name)

    @property
    def is_put_back(self) -> bool:
        if self.found is None and self.change:
            return False
        return self.found in (self._base, self.soul.vault.seals.get(self.name)) and self.has_copy

    def offer(self) -> Verdict:
        accept = Button(label="Accept", action=f"{ACCEPT}:{self.token}")
        restore = Button(label="Restore", action=f"{RESTORE}:{self.token}")
        if self.has_copy:
            advice = "I am running on my verified copy. Accept the change, or Restore my copy?"
        else:
            advice = f"{_NO_COPY}, or Accept it as it is now."
        headline = f"{self.name} {self.change or Change.CHANGED}, and not by me."
        text = "\n\n".join(filter(None, [headline, self._diff(), advice]))
        return Verdict(text=text, buttons=(accept, restore) if self.has_copy else (accept,))

    def accept(self) -> Verdict:
        try:
            content = self._accepted_content()
        except ValueError as reason:
            text = f"I can't accept that. {reason}. Nothing was changed."
            return Verdict(text=text, buttons=self.offer().buttons)
        self.soul.write("accept", "owner", replace={self.name: content}, settles=[self.name])
        return Verdict(text=f"Accepted the change to {self.name}.")

    def restore(self) -> Verdict:
        if not self.has_copy:
            return self.offer()
        kept = set_aside(self.soul, [self.name])
        self.put_back("restore", "owner")
        return Verdict(text=f"Restored {self.name}.{whereabouts(kept)}")

    def put_back(self, action: str, by: str) -> None:
        vault = self.soul.vault
        content = vault.read(self.name) if self.name in vault.seals else None
        self.soul.write(action, by, replace={self.name: content}, settles=[self.name])

    def theirs(self) -> bytes:
        """Raises ValueError if it is no longer what was found."""
        if self.found is None:
            return b""
        content = (self.soul.vault.root / self.name).read_bytes()
        if seal_of(self.name, content) != self.found:
            raise ValueError(f"{self.name} is being changed right now")
        return content

    @property
    def _base(self) -> Seal | None:
        return self.soul.vault.ledger.disputes[self.name]

    def _ours(self) -> tuple[bytes, bytes]:
        """The verified content, and apart from it the lines that a log has gained meanwhile."""
        content = self.soul.vault.read(self.name) if self.has_copy else b""
        cut = (self._base.size if self._base else 0) if is_log(self.name) else len(content)
        return content[:cut], content[cut:]

    def _diff(self) -> str:
        if not self.has_copy or self.found is None:
            return ""
        if max(self.found.size, self._base.size if self._base else 0) > _LARGEST_COMPARED:
            return "It is too large to compare here."
        try:
            return diff(self.name, self._ours()[0], self.theirs())
        except (ValueError, OSError):
            return ""  # the next check will find what it has become

    def _accepted_content(self) -> bytes | None:
        if self.change is Change.UNREADABLE:
            raise ValueError(f"{self.name} {self.change}")
        if self.found is None and self.name in _INDISPENSABLE:
            raise ValueError(f"I can't do without {self.name}")
        theirs = self.theirs()
        if reason := objection(self.soul, self.name, theirs):
            raise ValueError(reason)
        if not is_log(self.name):
            return theirs if self.found else None
        before, meanwhile = self._ours()
        if self.has_copy and self._base and seal_of(self.name, before) != self._base:
            raise ValueError(f"I have rewritten {self.name} since it was changed")
        return merged(theirs, meanwhile) or None


def merged(theirs: bytes, meanwhile: bytes) -> bytes:
    """Their lines, as the soul itself would have written them, and then the bot's."""
    lines = [files.text_of(line).strip().encode() for line in theirs.splitlines()]
    present = set(lines)
    lines += [line for line in meanwhile.splitlines() if line not in present]
    return b"".join(line + b"\n" for line in lines if line)


def whereabouts(folder: str | None) -> str:
    return f" What I found in its place is kept in {folder}" if folder else ""
