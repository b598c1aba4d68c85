"""A note in the morning, and a follow-up in the evening, when there is something to say."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from services.soulstore.companionship import tact
from services.soulstore.companionship.outreach import Approach, adding, approaches
from services.soulstore.companionship.topics import Matter, matters
from services.soulstore.duties.duty import Deed, Duty, Outcome
from services.soulstore.memory.thread import NIGHT
from services.soulstore.reflection import texts
from services.soulstore.soul import Soul
from shared.messages.base import OWNER, TERMINAL
from shared.messages.companionship import Draft, Overture, WriteNote
from shared.settings import Settings
from shared.streams import OVERTURES

CAP_USD = 0.01
_LENGTH, _TURNS_SHOWN = 1400, 6
_KEEPS_FOR = timedelta(minutes=30)


def due(settings: Settings, soul: Soul, local: datetime) -> Iterator[Duty]:
    profile = soul.last_profile()
    if not profile.reaches_out or not (slot := tact.slot_at(local, settings.is_quiet)):
        return
    note_id, earlier = f"{slot.name}-{local.date()}", approaches(soul)
    spoke = next(iter(soul.index.past(OWNER).moments(1, latest=True)), None)
    sent = [each.at for each in earlier if each.sent]
    if any(each.id == note_id for each in earlier) or not tact.may_speak(local, sent, spoke):
        return
    # What never arrived is still to be told.
    told = {t for each in earlier if not each.sent or soul.index.has(each.id) for t in each.topics}
    if found := matters(soul, local, settings, told, with_news=slot.name == tact.MORNING):
        chat = str(profile.owner(settings) or TERMINAL.key)
        note = _Note(note_id, found, local, slot.ends, chat)
        # The name follows the matters, so a note about one that is forgotten meanwhile is dropped.
        about = hashlib.sha256(repr([each.id for each in found]).encode()).hexdigest()[:8]
        name = f"{note_id}:{about}"
        yield Duty(name, "reaching out", note.finish, note.order, note.give_up, cap_usd=CAP_USD)


@dataclass(frozen=True)
class _Note:
    id: str
    matters: list[Matter]
    local: datetime
    slot_ends: datetime
    chat: str

    def order(self, soul: Soul, ticket: str) -> WriteNote:
        # It follows up on the last talk, so it gets the thread as it was before the night.
        spoke = soul.index.past(OWNER).moments(1, latest=True)
        as_of = min([self.local, *(at + NIGHT for at in spoke)])
        return WriteNote(
            ticket=ticket,
            character=soul.character(),
            now=self.local,
            thread=tuple(soul.index.thread(OWNER, self.chat, as_of).values())[-_TURNS_SHOWN:],
            topics=tuple(each.topic for each in self.matters),
        )

    def finish(self, soul: Soul, outcome: Outcome) -> Deed:
        draft = Draft.model_validate(outcome.result)
        if not draft.worth_sending or not (text := texts.cut(draft.text.strip(), _LENGTH)):
            return self.give_up(soul, outcome)
        footnotes = "\n".join(each.footnote for each in self.matters if each.footnote)
        overture = Overture(
            id=self.id,
            text=f"{text}\n\n{footnotes}".strip(),
            not_after=min(self.slot_ends.astimezone(UTC), soul.clock.now() + _KEEPS_FOR),
        )
        return Deed(replace=self._noted(soul, sent=True), send=[(OVERTURES, overture)])

    def give_up(self, soul: Soul, _: Outcome) -> Deed:
        return Deed(replace=self._noted(soul, sent=False))

    def _noted(self, soul: Soul, *, sent: bool) -> dict[str, bytes]:
        topics = tuple(each.id for each in self.matters)
        return adding(soul, Approach(id=self.id, at=soul.clock.now(), topics=topics, sent=sent))
