"""A day's diary entry, and the dream that follows it. No other work reads either as evidence."""

from dataclasses import dataclass

from services.soulstore.duties.duty import Deed, Duty, Outcome
from services.soulstore.reflection import lessons, rules, texts, track_record
from services.soulstore.reflection.days import Day
from services.soulstore.reflection.entries import DIARY, DREAMS, REFLECTIONS, DiaryEntry, Dream
from services.soulstore.reflection.material import Material
from services.soulstore.soul import Soul
from shared.messages.reflection import DiaryPage, DreamKind, Dreamt, HaveDream, WriteDiary

_DIARY_READS, _DREAM_READS = 4000, 1500  # tokens
_LENGTH = 1500


def name_of(work: str, day: Day) -> str:
    """Of the duty, and of the entry that it leaves."""
    return f"{work}:{day.date}"


@dataclass
class Diarist:
    day: Day
    material: Material

    @property
    def duty(self) -> Duty:
        return Duty(name_of("diary", self.day), "diary", self._finish, self._order)

    def _order(self, soul: Soul, ticket: str) -> WriteDiary:
        turns = track_record.between(soul, self.day.start, self.day.end)
        shown = self.material.show(soul, turns, _DIARY_READS)
        return WriteDiary(ticket=ticket, character=soul.character(), day=self.day.date, turns=shown)

    def _finish(self, soul: Soul, outcome: Outcome) -> Deed:
        self.material.check(soul)
        page = DiaryPage.model_validate(outcome.result)
        content = texts.needed(page.content, _LENGTH)
        entry = DiaryEntry(
            id=self.duty.name,
            timestamp=soul.clock.now(),
            drawn_from=tuple(self.material.shown),
            date=self.day.date,
            content=content,
            themes=texts.lines(page.themes, 4, 50),
            word_count=len(content),
        )
        return Deed(DIARY.lines(entry))


@dataclass
class Dreamer:
    day: Day
    material: Material
    kind: DreamKind = "pattern"

    @property
    def duty(self) -> Duty:
        return Duty(name_of("dream", self.day), "dream", self._finish, self._order)

    def _order(self, soul: Soul, ticket: str) -> HaveDream:
        turns = track_record.between(soul, self.day.start, self.day.end)
        night = REFLECTIONS.entries(soul).get(name_of("reflection", self.day))
        taught = {turn for each in lessons.active(soul) for turn in each.drawn_from}
        self.kind = rules.dream_kind(
            turns,
            learnt=any(each.turn.id in taught for each in turns),
            wished=bool(night and (night.goal or night.wishes)),
            topics=len(night.topics_discussed) if night else 0,
        )
        return HaveDream(
            ticket=ticket,
            character=soul.character(),
            day=self.day.date,
            turns=self.material.show(soul, turns, _DREAM_READS),
            kind=self.kind,
        )

    def _finish(self, soul: Soul, outcome: Outcome) -> Deed:
        self.material.check(soul)
        dreamt = Dreamt.model_validate(outcome.result)
        entry = Dream(
            id=self.duty.name,
            timestamp=soul.clock.now(),
            drawn_from=tuple(self.material.shown),
            date=self.day.end.date(),
            kind=self.kind,
            content=texts.needed(dreamt.content, _LENGTH),
            symbols=texts.lines(dreamt.symbols, 5, 50),
            undercurrent=texts.line(dreamt.undercurrent, 50),
            question=texts.needed(dreamt.question, 200),
        )
        return Deed(DREAMS.lines(entry))
