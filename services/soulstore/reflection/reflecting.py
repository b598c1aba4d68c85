"""One reflection: what the model is given, and what the soul takes of its findings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from services.soulstore.duties.duty import Deed, Duty, Outcome
from services.soulstore.memory import facts
from services.soulstore.reflection import goals, lessons, pages, rules, texts, track_record, traits
from services.soulstore.reflection.entries import (
    LESSONS,
    REFLECTIONS,
    VERDICTS,
    FollowUp,
    Reflection,
    Verdict,
)
from services.soulstore.reflection.material import Material
from services.soulstore.reflection.rules import Judged
from services.soulstore.soul import Soul
from shared.messages.base import OWNER, Notice
from shared.messages.reflection import Findings, Reflect
from shared.streams import SOUL_GOALS, SOUL_NOTICES

_TURN_TOKENS, _WISH_TOKENS = 12_000, 1000
_MOST_FACTS, _MOST_OTHERS, _DROPPED_SHOWN = 5, 3, 10
_WISHES_KEPT, _FURTHEST_FOLLOW_UP = timedelta(days=30), timedelta(days=90)
_FAILED = "I couldn't finish the reflection that you asked for. /reflect now tries again."


@dataclass
class Reflecting:
    blank: Reflection
    material: Material
    may_evolve: bool = False

    @property
    def duty(self) -> Duty:
        return Duty(self.blank.id, "reflection", self._finish, self._order, self._give_up)

    def _order(self, soul: Soul, ticket: str) -> Reflect:
        blank, record = self.blank, track_record.lately(soul)
        turns = self.material.show(soul, self._turns(soul, record), _TURN_TOKENS)
        wished = {
            turn
            for each in REFLECTIONS.entries(soul).values()
            if blank.date - each.date < _WISHES_KEPT
            for turn in each.wishes
        } - self.material.shown.keys()
        may_set_goal = self.may_evolve and goals.is_time(soul, blank.date)
        wishes = [each for each in record if may_set_goal and each.turn.id in wished]
        return Reflect(
            ticket=ticket,
            character=soul.character(),
            day=blank.date,
            turns=turns,
            earlier_wishes=self.material.show(soul, wishes, _WISH_TOKENS),
            known_facts=tuple(each.text for each in facts.newest(soul, OWNER)),
            lessons=tuple(each.text for each in lessons.active(soul)),
            dropped_lessons=tuple(each.text for each in lessons.barred(soul)[-_DROPPED_SHOWN:]),
            record=track_record.summary(record),
            workload=soul.identity().workload_summary,
            may_set_goal=may_set_goal,
        )

    def _turns(self, soul: Soul, record: Sequence[Judged]) -> list[Judged]:
        """Its own, after the earlier ones that the owner has reacted to meanwhile."""
        since, verdicts = self.blank.since, VERDICTS.entries(soul).values()
        reacted = {
            turn
            for each in verdicts
            if each.verdict != "corrected" and each.timestamp.timestamp() >= since.timestamp()
            for turn in each.drawn_from
        }
        earlier = [each for each in record if each.turn.at < since and each.turn.id in reacted]
        return earlier + track_record.between(soul, since, self.blank.until)

    def _finish(self, soul: Soul, outcome: Outcome) -> Deed:
        found, material = Findings.model_validate(outcome.result), self.material
        material.check(soul)
        if not (insights := texts.lines(found.insights, 5, 350)):
            raise ValueError("no insight")
        corrections = self._corrections(soul, found)
        record = track_record.lately(soul, also=corrections)
        learnt = lessons.learn(soul, found.lessons, material, record)
        retired = lessons.retire([*lessons.active(soul), *learnt], record)
        self._keep_facts(soul, found)
        written = {
            "timestamp": soul.clock.now(),
            "drawn_from": tuple(material.shown),
            "is_pending": False,
            "insights": insights,
            "mood_assessment": texts.line(found.mood_assessment, 200),
            "growth_notes": texts.line(found.growth_notes, 350),
            "interaction_count": len(
                track_record.between(soul, self.blank.since, self.blank.until)
            ),
            "topics_discussed": texts.lines(found.topics, 8, 50),
            "learnt": tuple(each.id for each in learnt),
        }
        entry = self.blank.model_copy(update=written)
        append = VERDICTS.lines(*corrections.values()) | LESSONS.lines(*learnt, *retired)
        if entry.type == "daily":
            return self._finish_the_night(soul, found, entry, record, append)
        told = self._notice(pages.reflection(entry, {each.id: each for each in learnt}))
        return Deed(append | REFLECTIONS.lines(entry), send=[(SOUL_NOTICES, told)])

    def _finish_the_night(
        self,
        soul: Soul,
        found: Findings,
        entry: Reflection,
        record: Sequence[Judged],
        append: dict[str, bytes],
    ) -> Deed:
        goal, kinds = None, track_record.by_kind(record)
        if found.goal and self.may_evolve and goals.is_time(soul, entry.date):
            goal = goals.suggestion(found.goal, entry, self.material, record)
        entry.goal = goal.goal if goal else None
        entry.questions = list(texts.lines(found.questions, _MOST_OTHERS, 200))
        entry.follow_ups = list(self._follow_ups(found))[:_MOST_OTHERS]
        entry.wishes = self.material.real(
            e.turn for e in found.wishes if self.material.bears_out(e)
        )
        entry.weak_at = tuple(kind for kind, turns in kinds.items() if rules.goes_badly(turns))
        change = traits.drift(soul, found.traits)
        append = {**append, **REFLECTIONS.lines(entry), **change.append}
        return Deed(append, change.replace, [(SOUL_GOALS, goal)] if goal else [])

    def _corrections(self, soul: Soul, found: Findings) -> dict[str, Verdict]:
        known, made = VERDICTS.entries(soul), {}
        for each in filter(self.material.bears_out, found.corrections):
            if each.wrong_turn in self.material.shown:
                verdict = track_record.correction(each.wrong_turn, each.turn, soul.clock.now())
                made[verdict.id] = verdict
        return {name: verdict for name, verdict in made.items() if name not in known}

    def _keep_facts(self, soul: Soul, found: Findings) -> None:
        """They are written before the rest, and a second try finds them known."""
        for each in list(filter(self.material.bears_out, found.facts))[:_MOST_FACTS]:
            # Superseded ones too: the morning's fact must not outdate the afternoon's.
            known = facts.relevant(soul, OWNER, each.fact, superseded_too=True)
            if not any(texts.are_alike(each.fact, fact.text) for fact in known):
                facts.keep_missed(soul, OWNER, each.turn, each.fact)

    def _follow_ups(self, found: Findings) -> Iterator[FollowUp]:
        for each in filter(self.material.bears_out, found.follow_ups):
            with suppress(ValueError):
                after = date.fromisoformat(each.after)
                if timedelta(0) <= after - self.blank.date <= _FURTHEST_FOLLOW_UP:
                    yield FollowUp(about=texts.needed(each.about, 200), after=after)

    def _give_up(self, _soul: Soul, _: Outcome) -> Deed:
        return Deed(send=[(SOUL_NOTICES, self._notice(_FAILED))] if self.blank.is_pending else [])

    def _notice(self, text: str) -> Notice:
        return Notice(id=self.blank.id, text=text, remembered_as="[You answered /reflect now.]")
