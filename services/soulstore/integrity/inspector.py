"""The running check. It reads only what has been touched since it last looked."""

from dataclasses import dataclass
from pathlib import Path

from services.soulstore.integrity.disputes import Dispute, open_disputes, same_subject, token_for
from services.soulstore.integrity.repairs import repair_genesis, repair_snapshots
from services.soulstore.integrity.segments import Segments
from services.soulstore.soul import Soul
from shared.messages.base import Button, Notice
from shared.messages.integrity import ACCEPT, Settle, Verdict
from shared.soul_format.audit import LAST_ENTRY_CHANGED, breaks_in
from shared.soul_format.layout import LEDGER, VERIFIED, names_in, stamp_of
from shared.soul_format.ledger import ACCEPTED, BROKEN
from shared.tickets import new_id

MOST_OFFERED = 5  # the next ones come up as these are settled


@dataclass
class LedgerDamage:
    soul: Soul
    breaks: list[str]
    name = LEDGER

    @property
    def token(self) -> str:
        return token_for(self.name, self.breaks)

    def offer(self) -> Verdict:
        text = (
            f"My ledger is damaged: {'; '.join(self.breaks[:5])}.\n\n"
            "I go on with a new part of it, but I can't prove that nothing else was changed. "
            "If you know the cause, Accept. If not, `metabot soul import` brings a backup back."
        )
        return Verdict(
            text=text, buttons=(Button(label="Accept", action=f"{ACCEPT}:{self.token}"),)
        )

    def accept(self) -> Verdict:
        self.soul.vault.start_segment(ACCEPTED, "; ".join(self.breaks))
        return Verdict(
            text="Accepted. The ledger counts from here, and records that it was broken."
        )

    restore = offer


class Inspector:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.segments = Segments(root)
        self._offered: set[str] = set()
        self.news: list[Notice] = []  # for the owner; whoever sends one takes it off

    def glance(self) -> int:
        """Differs once anything in the soul is touched. Reads no file, and needs no lock."""
        folders = self._root, self._root / VERIFIED, self._root / LEDGER
        paths = [f"{folder}/{name}" for folder in folders for name in names_in(folder)]
        return hash(tuple((path, stamp_of(path)) for path in paths))

    def inspect(self, soul: Soul) -> None:
        matters = self.matters(soul)[:MOST_OFFERED]
        self.news += [_notice(m.token, m.offer()) for m in matters if m.token not in self._offered]
        self._offered = {matter.token for matter in matters}
        soul.vault.save_notes()

    def repeat(self, soul: Soul) -> None:
        matters = self.matters(soul)[:MOST_OFFERED]
        self.news += [_notice(new_id(), matter.offer()) for matter in matters]
        self._offered = {matter.token for matter in matters}

    def settle(self, soul: Soul, command: Settle) -> Verdict:
        for matter in self.matters(soul):
            if matter.token == command.token:
                return matter.accept() if command.accept else matter.restore()
            if same_subject(matter.token, command.token):
                self._offered.add(matter.token)
                offer = matter.offer()
                text = f"It has changed again since, so I did nothing.\n\n{offer.text}"
                return Verdict(text=text, buttons=offer.buttons)
        return Verdict(text="That is settled already. Nothing was changed.")

    def matters(self, soul: Soul) -> list[LedgerDamage | Dispute]:
        """Looks at everything, settles what needs no owner, and returns the rest."""
        vault, breaks = soul.vault, self._ledger_breaks(soul)
        vault.check({*vault.seals, *filter(str.isprintable, names_in(vault.root))})
        for name in vault.seals:
            vault.has_verified(name)  # mends a lost copy while the file is still sound
        for dispute in open_disputes(soul):
            if dispute.is_put_back:
                dispute.put_back("put back by hand", "soulstore")
        for repair in (repair_genesis, repair_snapshots):
            if told := repair(soul):
                self.news.append(Notice(id=new_id(), text=told))
        return [*([LedgerDamage(soul, breaks)] if breaks else []), *open_disputes(soul)]

    def _ledger_breaks(self, soul: Soul) -> list[str]:
        segments = self.segments.read()
        for last in segments[-1:]:
            if last.damage or last.head != soul.vault.ledger.head:
                # A start reads only the last segment, so write down what is still known now.
                soul.vault.start_segment(BROKEN, last.damage or LAST_ENTRY_CHANGED)
                segments = self.segments.read()
        return breaks_in(segments)


def _notice(notice_id: str, offer: Verdict) -> Notice:
    # The diff is someone else's text, which must not enter the thread as the bot's own words.
    gist = "[I showed my owner a change to my soul from outside, to accept or restore.]"
    return Notice(id=notice_id, text=offer.text, buttons=offer.buttons, remembered_as=gist)
