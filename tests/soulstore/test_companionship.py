"""The rules of milestones, the first start, questions, findings and speaking first."""

import json
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from services.soulstore.agents import tasks
from services.soulstore.backups.life import is_newborn
from services.soulstore.companionship import (
    curiosity,
    knowledge,
    milestones,
    questions,
    reaching_out,
    tact,
)
from services.soulstore.companionship.first_start import may_introduce
from services.soulstore.documents import as_line
from services.soulstore.duties.duty import Deed, Outcome
from services.soulstore.duties.roster import Effort, note
from services.soulstore.memory.records import ExchangeRecord, Words
from services.soulstore.narrative import record_evolution
from services.soulstore.reflection import schedule
from services.soulstore.reflection.entries import DREAMS, REFLECTIONS, Dream, Reflection
from shared.messages.companionship import AddQuestion, MayIntroduce
from shared.messages.evolution import RecordEvolution
from shared.settings import Settings
from tests.bench.clock import MovableClock
from tests.bench.souls import open_soul

NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.fixture
def soul(tmp_path):
    with open_soul(tmp_path / "soul", MovableClock(NOON)) as soul:
        yield soul


def talk(soul, *moments):
    where = {"scope": "owner", "chat": "1", "said": [Words(id=1, text="hi")], "reply": "hello"}
    log = b"".join(as_line(ExchangeRecord(id=str(at), at=at, **where)) for at in moments)
    soul.write("exchange", "gateway", append={"conversations/2027-03.jsonl": log})


def do(soul, source, result=None):
    duties = list(source(soul, soul.clock.now()))
    for duty in duties:
        deed = duty.finish(soul, Outcome(0, result or {}))
        soul.write("test", "soulstore", append=deed.append, replace=deed.replace)
    return duties


def test_milestones_wait_for_talk_come_once_and_old_ones_do_not_flood(soul):
    soul.clock.set(NOON + 40 * DAY)
    assert not do(soul, milestones.due)
    assert is_newborn(soul)
    talk(soul, *(NOON + number * HOUR for number in range(200)))
    live = RecordEvolution(at=soul.clock.now(), summary="Evolution 1 (dice): live", significance=4)
    record_evolution(soul, live)
    before = soul.vault.read("milestones.json")
    assert do(soul, milestones.due)
    assert not do(soul, milestones.due)
    reached = json.loads(soul.vault.read("milestones.json"))["milestones"]
    dates = {each["type"]: each["timestamp"][:10] for each in reached}
    assert len(dates) == len(reached) == 12
    assert (dates["interactions_100"], dates["week_streak"]) == ("2027-03-05", "2027-03-07")

    soul.write("restore snapshot", "owner", replace={"milestones.json": before})
    do(soul, milestones.due)
    [told] = [each.summary for each in soul.narrative() if each.type == "milestone"]
    assert "went live for the first time" in told


@pytest.mark.parametrize("past", ["talk", "import", "erase"])
def test_a_soul_with_a_past_does_not_introduce_itself(soul, past):
    question = MayIntroduce(woke=NOON + HOUR)
    talk(soul, NOON + 2 * HOUR)
    assert not may_introduce(soul, question).refusal
    if past == "talk":
        talk(soul, NOON)
    else:
        soul.write(past, "owner", replace={"facts.jsonl": b""})
    assert may_introduce(soul, question).refusal


def test_the_queue_is_capped_and_exploring_only_shortens_it(soul):
    common = {"timestamp": NOON, "date": NOON.date(), "kind": "pattern", "content": "Fog."}
    dreams = (Dream(id=str(n), question=f"What is thing{n}?", **common) for n in range(25))
    soul.write("test", "owner", append=DREAMS.lines(*dreams))
    assert len(questions.waiting(soul)) == questions.MOST_WAITING
    assert "1 to 300" in questions.add(soul, AddQuestion(id="long", text="x" * 301)).text
    found = {"text": "What else?", "sources": ["javascript:x", "https://example.test/a"]}
    for day in range(12):
        soul.clock.set(NOON + day * DAY)
        assert not do(soul, curiosity.due)
        talk(soul, soul.clock.now() - HOUR)
        explored = sum(len(do(soul, curiosity.due, found)) for _ in range(5))
        assert explored == max(min(25 - 3 * day, 3), 0)
    sources = {each.sources for each in knowledge.KNOWLEDGE.entries(soul).values()}
    assert sources == {("https://example.test/a",)}


def test_a_late_evening_does_not_make_the_silent_day_after_it_search(soul):
    questions.add(soul, AddQuestion(id="moss", text="Why is moss soft?"))
    talk(soul, NOON + 11.9 * HOUR)
    soul.clock.set(NOON + 12.5 * HOUR)
    assert not do(soul, curiosity.due)


def test_a_clock_that_once_ran_ahead_does_not_end_reflection(soul):
    ahead = NOON + 900 * DAY
    span = {"timestamp": ahead, "date": ahead.date(), "since": ahead, "until": ahead}
    soul.write("test", "owner", append=REFLECTIONS.lines(Reflection(id="r", type="daily", **span)))
    note(soul, "diary:2027-03-01", Effort(at=NOON, is_over=True), "diary", "soulstore", Deed())
    talk(soul, NOON)
    soul.clock.set(NOON + DAY)
    [duty] = schedule.due(Settings(inner_life="on"), soul, soul.clock.now())
    assert duty.name == "reflection:2027-03-01"


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("How do I make bread?", []),
        ("thanks, that was three hours well spent", []),
        ("tell me about octopuses", ["Ink."]),
        ("My son asked at dinner yesterday how an octopus makes its ink", ["Ink."]),
        ("章魚有幾個心臟", ["三個。"]),
        ("明天天氣怎麼樣", []),
    ],
)
def test_a_finding_comes_unasked_only_when_the_message_is_about_it(soul, message, found):
    known = {"How do octopuses make ink?": "Ink.", "章魚為什麼有三個心臟": "三個。"}
    entries = (
        knowledge.Learnt(id=asked, timestamp=NOON, question=asked, text=text, sources=())
        for asked, text in known.items()
    )
    soul.write("test", "owner", append=knowledge.KNOWLEDGE.lines(*entries))
    assert [each.text for each in knowledge.unasked(soul, message)] == found


@pytest.mark.parametrize(("hour", "notes"), [(3, 1), (7, 0)])
def test_a_report_that_came_without_a_sound_is_mentioned_once(soul, hour, notes):
    talk(soul, NOON)
    soul.clock.set(NOON + (12 + hour) * HOUR)
    work = {"path": ("writer",), "papers": {"writer": "Done."}, "author": "writer", "state": "done"}
    task = tasks.Task(id="t", timestamp=NOON, number=1, brief="Moss", budget_usd=1, **work)
    effort = Effort(at=soul.clock.now(), is_over=True)
    note(soul, task.step, effort, "task", "soulstore", Deed(append=tasks.BOOK.lines(task)))
    soul.clock.set(NOON + 21 * HOUR)

    def due(soul, local):
        return reaching_out.due(Settings(), soul, local)

    draft = {"worth_sending": True, "text": "It is ready."}
    assert sum(len(do(soul, due, draft)) for _ in range(2)) == notes


@pytest.mark.parametrize("seed", range(20))
def test_an_eager_bot_keeps_to_its_limits(seed):
    chance = random.Random(seed)
    settings = Settings(quiet_hours=(chance.choice([18, 22, 23, 2]), chance.choice([6, 9, 13])))
    sent, spoke, zone = [], NOON, ZoneInfo("America/Los_Angeles")  # across a clock change
    for step in range(40 * 48):
        now = NOON + step * HOUR / 2
        if step < 25 * 48 and chance.random() < 0.01 * seed:
            spoke = now
        slot = tact.slot_at(local := now.astimezone(zone), settings.is_quiet)
        if slot and tact.may_speak(now, sent, spoke):
            sent.append(now)
            assert not settings.is_quiet(local)
            assert not settings.is_quiet(slot.ends - timedelta(seconds=1))
            assert now > spoke
            assert sum(now - at < DAY for at in sent) <= 2
    ignored = [at for at in sent if at > spoke]
    assert len(ignored) == 3
    assert ignored[2] - ignored[1] > ignored[1] - ignored[0] > 12 * HOUR
    assert tact.may_speak(now + HOUR, sent, now)
