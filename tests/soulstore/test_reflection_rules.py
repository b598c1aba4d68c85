"""The rules of the inner life, under seeded chance."""

import random
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from services.evolver.records import RecordBook, State
from services.evolver.suggestions import Suggestions
from services.soulstore.memory.past import Asked
from services.soulstore.reflection import goals, lessons, rules
from services.soulstore.reflection.days import Day
from services.soulstore.reflection.entries import Lesson
from services.soulstore.reflection.material import Material
from shared.clock import Clock
from shared.messages.base import Handling
from shared.messages.evolution import SuggestGoal
from shared.messages.reflection import Goal
from shared.tokens import estimate_tokens

NOW = datetime(2027, 3, 1, tzinfo=UTC)


def turn(number, *verdicts):
    return rules.Judged(Asked(str(number), NOW, "answered", "standard", Handling()), verdicts)


def shown(turns, words, tokens):
    past = SimpleNamespace(words=lambda _: (words, words))
    material = Material(UTC)
    material.show(SimpleNamespace(index=SimpleNamespace(past=lambda _: past)), turns, tokens)
    return material


def test_no_run_of_nudges_takes_a_trait_to_its_end():
    chance = random.Random(7)
    for directions in ([1], [-1], [1, 1, 0, -1]):
        for value in (0, 1, *(round(chance.random(), 3) for _ in range(10))):
            for _ in range(300):
                before, value = value, rules.moved(value, chance.choice(directions))
                assert abs(value - before) <= rules.TRAIT_STEP + 1e-9
            assert 0.09 <= value <= 0.91
    assert rules.moved(0.8, -1) < 0.8 < rules.moved(0.8, 1)


def test_a_setback_lowers_confidence_and_praise_raises_it():
    chance = random.Random(7)
    for _ in range(100):
        verdicts = chance.choices([(), ("liked",), ("corrected",)], k=chance.randrange(50))
        turns = [turn(n, *each) for n, each in enumerate(verdicts)]
        worse, same, better = (
            [*turns, *more] for more in ([turn(0, "disliked")], [], [turn(0, "liked")])
        )
        assert 0 < rules.confidence(worse) < rules.confidence(same) < rules.confidence(better) < 1


def test_a_lesson_stays_while_things_go_better_than_before():
    later = [turn(n, *["disliked"] * (n < 3)) for n in range(10)]
    assert not rules.goes_badly(later, share_before=0.4)
    assert rules.goes_badly(later, share_before=0.3)


def test_the_newest_lessons_fit_their_budget():
    chance, common = random.Random(7), {"timestamp": NOW, "kind": "files", "share_before": 0}
    texts = [chance.choice(["word ", "牙"]) * chance.randint(1, 40) for _ in range(30)]
    every = [Lesson(id=str(n), number=n, text=text, **common) for n, text in enumerate(texts)]
    gone = {each.number for each in lessons.retire(every, [])}
    assert gone == set(range(len(gone)))
    assert 150 < estimate_tokens("".join(f"- {t}\n" for t in texts[len(gone) :])) <= lessons.TOKENS


def test_of_a_very_long_day_the_setbacks_and_the_end_are_shown():
    turns = [turn(n, *["disliked"] * (n == 5)) for n in range(2000)]
    seen = shown(turns, "many words " * 5000, 12_000).shown
    assert {"5", "6", "1999"} <= seen.keys()
    assert sum(estimate_tokens(each.model_dump_json()) for each in seen.values()) <= 12_000


def test_a_goal_takes_a_setback_or_two_requests():
    turns = [turn(0), turn(1), turn(2, "disliked")]
    material, night = shown(turns, "roll a die", 1000), SimpleNamespace(id="r", date=NOW.date())

    def is_taken(*cited):
        evidence = [{"turn": str(number), "quote": quote} for number, quote in cited]
        goal = Goal(goal="Dice", reason="Wanted", evidence=evidence)
        return bool(goals.suggestion(goal, night, material, turns))

    assert is_taken((2, ""))
    assert is_taken((0, "a die"), (1, "Roll"))
    assert not is_taken((0, "a die"), (0, "roll"))
    assert not is_taken((0, "a die"), (1, "made up"), (9, "a die"))


async def test_evolver_takes_one_unasked_goal_a_week(tmp_path):
    book = RecordBook(tmp_path)
    suggestions = Suggestions(SimpleNamespace(clock=Clock()), book)
    for day in (1, 1, 7, 8):
        idea = SuggestGoal(id=str(day), day=date(2027, 3, day), goal="Dice", reason="Wanted")
        await suggestions.on_suggestion(idea, None)
        book.records.evolutions[-1].state = State.REJECTED
    assert [each.id for each in book.records.evolutions] == ["1", "8"]


def test_days_follow_each_other_without_a_gap_across_clock_changes():
    for zone in map(ZoneInfo, ("America/Los_Angeles", "Europe/Helsinki", "Australia/Lord_Howe")):
        for hours in range(24 * 365):
            moment = NOW + timedelta(hours=hours)
            day = Day.of(moment.astimezone(zone))
            assert day.start.timestamp() <= moment.timestamp() < day.end.timestamp()
