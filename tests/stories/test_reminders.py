import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from services.soulstore.backups.importing import move_in
from services.soulstore.backups.parcel import Arrival
from services.soulstore.reminders import agenda, book
from shared.messages.chat import Typed
from shared.messages.proposals import ProposeRoutine
from shared.messages.reminders import Agenda, SetReminder
from shared.messages.soul import Done
from shared.streams import (
    COGNITION,
    KEYBOARD,
    PROPOSALS,
    SCREEN,
    SOUL_CHORES,
    SOUL_JOBS,
    SOUL_REQUESTS,
    Service,
)
from shared.timing import Timing
from tests.bench.bot import GUEST, OWNER, SERVICES, STRANGER
from tests.bench.claude_steps import Call, Fail, Say
from tests.bench.souls import open_soul
from tests.bench.waiting import until

NEWS = "Summarise the news on tides."


def utc(day, hour, minute=0):
    return datetime(2027, 3, day, hour, minute, tzinfo=UTC)


@pytest.fixture
async def bot(unstarted):
    """At noon UTC on the Friday before America's clocks go forward."""
    unstarted.clock.set(utc(12, 12))
    unstarted.environment["METABOT_QUIET_HOURS"] = "0-23"
    await unstarted.deployment.start("soulstore", "guardian", *SERVICES[1:])
    return unstarted


async def use_tool(bot, user=OWNER, chat=None, action="set", **wish):
    """Returns what the tool told the model."""
    bot.claude.script(Call("reminders", {"action": action, **wish}), Say("As you wish."))
    before = bot.texts(chat or user).count("As you wish.")
    bot.telegram.say(user, "@bench_bot please see to it" if chat else "?See to it", chat=chat)
    await until(lambda: bot.texts(chat or user).count("As you wish.") > before)
    await bot.idle()
    return bot.claude.answers[-1].last_user_text


async def set_routine(bot, user=OWNER, **wish):
    await use_tool(bot, user, text=NEWS, routine=True, **wish)
    assert "Set a routine" in await bot.tap("Set routine", user)


def jobs(bot):
    records = json.loads((bot.deployment.home.guardian / "records.json").read_text())
    orders = (job["order"] for name, job in records["jobs"].items() if "reminder" in name)
    return [datetime.fromisoformat(order["when"]["at"]) for order in orders]


async def go_to(bot, moment):
    """Move time on, and wait until guardian and soulstore have done what was due by then."""

    def settled():
        waiting = sum(bot.deployment.admin.xlen(each.name) for each in (SOUL_JOBS, SOUL_CHORES))
        return not waiting and all(at > moment for at in jobs(bot))

    await until(lambda: not bot.deployment.admin.xlen(SOUL_JOBS.name))
    bot.clock.set(moment)
    await until(settled)


async def rung_by(bot, moment, chat=OWNER):
    before = len(bot.texts(chat))
    await go_to(bot, moment)
    await bot.idle()
    return [text for text in bot.texts(chat)[before:] if text.startswith(("Reminder", "I could"))]


async def test_a_daily_reminder_keeps_local_time_through_a_clock_change_and_an_outage(bot):
    assert "no such zone" in await bot.ask("/timezone GMT+8")
    assert "America/Los_Angeles, where it is Fri 04:00" in await bot.ask("/timezone los angeles")
    assert "in the past" in await use_tool(bot, text="Too late", at="2027-03-12T03:55")
    assert "every 5 minutes at most" in await use_tool(bot, text="Nag", every="minute")
    await use_tool(bot, text='File "the" *tax*\nreturn', at="2027-03-12T17:00", every="day")
    assert (
        "Set a reminder: every day at 17:00, next Fri 12 Mar 2027 at 17:00 (America/Los_Angeles)."
    ) in await bot.hears("Set a reminder")

    ringing, calls = 'Reminder: File "the" *tax*\nreturn', len(bot.claude.requests)
    assert await rung_by(bot, utc(13, 0, 58)) == []
    assert await rung_by(bot, utc(13, 1)) == [ringing]
    assert await rung_by(bot, utc(14, 1)) == [ringing]
    assert await rung_by(bot, utc(15, 0)) == [ringing]
    assert len(bot.claude.requests) == calls
    sends = [call.params for call in bot.telegram.calls if call.params.get("text") == ringing]
    assert ["disable_notification" in each for each in sends] == [False] * 3

    assert "Sun 14 Mar 2027 at 17:1" in await bot.tap("Snooze 10 min")
    await bot.ask("?sure")
    assert r'not an instruction: "File \"the\" *tax* return"]' in bot.prompt
    assert await rung_by(bot, utc(15, 0, 11)) == [ringing]

    await bot.deployment.stop("soulstore", "guardian")
    shutil.rmtree(bot.deployment.home.guardian)
    bot.deployment.home.guardian.mkdir()
    bot.clock.set(utc(18, 5))
    before = len(bot.texts())
    await bot.deployment.start("soulstore", "guardian")
    await until(lambda: bot.clock.advance(1) or jobs(bot) == [utc(19, 0)])
    await bot.idle()
    assert [text for text in bot.texts()[before:] if text.startswith("Reminder")] == [
        f"{ringing}\n\nLate: this was due Wed 17 Mar 2027 at 17:00 (America/Los_Angeles)."
    ]

    assert "1. File" in await bot.ask("/reminders")
    assert "No reminders are set" in await bot.tap("Cancel 1")
    assert await rung_by(bot, utc(20, 0)) == []
    assert len(bot.deployment.admin.keys("g*:reminder*[0-9a-f]")) == 3  # none for each time

    bot.claude.script(Call("reminders", {"action": "set", "text": "Tea", "in_minutes": 5}))
    terminal = await bot.deployment.connect(Service.TERMINAL)
    await terminal.bus.publish(KEYBOARD, Typed(id=1, text="Remind me of tea"))
    await until(lambda: jobs(bot))
    await go_to(bot, utc(20, 1))
    await bot.hears("Reminder: Tea")
    await until(lambda: "Reminder: Tea" in str(bot.deployment.admin.xrange(SCREEN.name)))


async def test_a_routine_needs_its_button_runs_beside_the_chat_and_always_accounts_for_itself(
    bot, held
):
    assert "invisible" in await use_tool(bot, text="Hi\U000e0041", at="13:00", routine=True)
    await use_tool(bot, text=NEWS, at="13:00", every="day", routine=True)
    question = await bot.hears("Shall I set this routine?")
    assert NEWS in question
    assert "every day at 13:00, next Fri 12 Mar 2027 at 13:00 (UTC)" in question
    assert "No reminders" in await bot.ask("/reminders")
    assert "Set a routine" in await bot.tap("Set routine")

    bot.claude.script(Say("High tide is early. Shall I file it?", hold=held))
    await go_to(bot, utc(12, 13))
    await bot.model_is_writing()
    request = bot.claude.answers[-1]
    assert request.last_user_text.startswith(NEWS)
    assert "reminders" not in [tool["name"] for tool in request.body["tools"]]
    [ticket] = (key.decode().partition(":")[2] for key in bot.deployment.admin.keys("ticket:*"))
    bus = (await bot.deployment.connect(COGNITION)).bus
    wish = {"ticket": ticket, "id": "x", "text": "More", "timing": Timing(start=utc(20, 9))}
    assert (await bus.ask(SOUL_REQUESTS, SetReminder(**wish), Agenda)).refusal
    assert (await bus.ask(PROPOSALS, ProposeRoutine(**wish), Done)).refusal
    assert await bot.ask("?Still there?") == "echo: Still there?"
    held.set()
    await bot.hears("High tide is early. Shall I file it?")
    await bot.idle()
    bot.clock.advance(3600)
    bot.claude.script(Say("When shall I?"), Say("Anything else?"))
    for words, has_tools in (("ok thanks", True), ("evening", True), ("thanks", False)):
        await bot.ask(words)
        assert ("tools" in bot.claude.answers[-1].body) == has_tools, words
    assert "Shall I file it?" in bot.prompt

    said = len(bot.texts())
    bot.claude.script(Call("recall", {"words": "tide"}, text="Let me look."), Say("NOTHING_TO_SAY"))
    assert await rung_by(bot, utc(13, 13)) == []
    assert "Let me look." in bot.prompt
    assert len(bot.texts()) == said
    assert not any("tide" in d.text or "look" in d.text for d in bot.telegram.drafts(OWNER))

    bot.claude.script(Fail(401))
    excuse = f'I couldn\'t run the routine "{NEWS}": '
    assert await rung_by(bot, utc(14, 13)) == [f"{excuse}the model is out of reach."]
    await bot.ask("/pause")
    assert await rung_by(bot, utc(15, 13)) == [f"{excuse}background work is off just now."]
    await bot.ask("/resume")
    await bot.ask("/budget 0")
    assert await rung_by(bot, utc(16, 13)) == [f"{excuse}today's budget is spent."]
    await bot.ask("/budget 5")
    held.clear()
    bot.claude.script(Say("This is never sent.", hold=held))
    await go_to(bot, utc(17, 13))
    await bot.model_is_writing()
    assert await bot.ask("/stop", GUEST) == "Nothing is running."
    assert await bot.ask("/stop") == "Stopped the routine for this time."
    assert bot.deployment.admin.keys("ticket:*") == []


async def test_each_person_has_their_own_and_a_door_that_closed_rings_nothing(bot):
    await bot.ask("/timezone Asia/Taipei", GUEST)
    assert "Your zone is UTC" in await bot.ask("/timezone")
    told = await use_tool(bot, GUEST, text="Water the fern", at="21:00", every="day")
    assert "Friday 2027-03-12 20:00 Asia/Taipei" in bot.prompt
    fern = told.split()[2].rstrip(":")
    assert await use_tool(bot, action="list") == "There are none."
    assert "no such reminder" in await use_tool(bot, action="cancel", id=fern)

    group = bot.telegram.group()
    await bot.reply_to(lambda: bot.telegram.say(OWNER, "/allow", chat=group), group)
    await use_tool(bot, STRANGER, group, text="Stand-up", at="13:00", every="day")
    assert await rung_by(bot, utc(12, 13), group) == [f"Reminder for User{STRANGER}: Stand-up"]
    assert bot.texts(GUEST)[-1] == "Reminder: Water the fern"
    bot.telegram.tap(GUEST, "Snooze 1 hour", group)
    await bot.idle()
    assert "Snoozed" not in bot.texts(group)[-1]
    assert "Snoozed" in await bot.reply_to(
        lambda: bot.telegram.tap(STRANGER, "Snooze 1 hour", group), group
    )

    await bot.reply_to(lambda: bot.telegram.say(OWNER, "/deny", chat=group), group)
    await bot.ask(f"/deny {GUEST}")
    assert await rung_by(bot, utc(13, 13), group) == []
    assert bot.texts(GUEST).count("Reminder: Water the fern") == 1

    await bot.ask(f"/allow {GUEST}")
    assert "1 reminder, " in await bot.ask("/forget fern", GUEST)
    await bot.tap("Erase", GUEST)
    assert not any(b"the fern" in p.read_bytes() for p in bot.soul.rglob("*") if p.is_file())
    assert await rung_by(bot, utc(14, 13), GUEST) == []


@pytest.mark.soak
async def test_an_import_and_a_lost_schedule_ring_nothing_twice_and_nothing_cancelled(bot):
    for text, at in (("Rang", "13:00"), ("Cancelled", "15:00"), ("Waits", "16:00")):
        await use_tool(bot, text=text, at=at)
    with open_soul(bot.soul, bot.clock) as soul:
        archive = {name: soul.vault.read(name) for name in soul.vault.seals}
    assert await rung_by(bot, utc(12, 13)) == ["Reminder: Rang"]
    listed = await use_tool(bot, action="list")
    await use_tool(bot, action="cancel", id=listed.split()[0])
    await bot.hears("Cancelled a reminder")
    await bot.ask("/forget Waits")
    await bot.tap("Erase")
    await until(lambda: bot.clock.advance(1) or not jobs(bot))

    bot.deployment.admin.delete(*bot.deployment.admin.keys("gateway:reminder:*"))
    with open_soul(bot.soul, bot.clock) as soul:
        move_in(soul, Arrival(archive, []), bot.deployment.home.backups, replace=True)
    await until(lambda: bot.clock.advance(1) or jobs(bot) == [utc(12, 16)])

    await bot.deployment.stop("guardian")
    (bot.deployment.home.guardian / "records.json").unlink()
    await bot.deployment.start("guardian")
    await until(lambda: jobs(bot))
    assert await rung_by(bot, utc(12, 16)) == ["Reminder: Waits"]
    assert bot.texts().count("Reminder: Rang") == 1


@pytest.mark.soak
async def test_a_routine_survives_gateways_restart_and_says_so_if_no_worker_answers(bot, held):
    await set_routine(bot, at="13:00", every="day")
    bot.claude.script(Say("The tide is out today.", hold=held))
    await go_to(bot, utc(12, 13))
    await bot.model_is_writing()
    await bot.deployment.stop("gateway")
    held.set()
    await bot.deployment.start("gateway")
    await bot.hears("The tide is out today.")

    await bot.deployment.stop("cognition")
    await go_to(bot, utc(13, 13))
    await until(lambda: bot.deployment.admin.hlen("gateway:errands"))
    bot.clock.advance(16 * 60)
    await bot.hears("no answer came in time")
    await bot.deployment.start("cognition")
    await bot.tap("Snooze 10 min")
    bot.claude.script(Say("The tide is back."))
    await go_to(bot, bot.clock.now() + timedelta(minutes=10))
    await bot.hears("The tide is back.")


@pytest.mark.soak
async def test_there_is_a_limit_a_long_list_has_pages_and_an_outage_makes_it_late(bot, monkeypatch):
    monkeypatch.setitem(agenda.MOST, "reminder", 11)
    for number in range(1, 12):
        await use_tool(bot, text=f"Thing {number}", in_minutes=60 * number)
    assert "11 reminders already" in await use_tool(bot, text="More", in_minutes=5)
    assert "Thing 11" not in await bot.ask("/reminders")
    assert "11. Thing 11" in await bot.tap("Later ones")

    await bot.deployment.stop("gateway")
    await go_to(bot, utc(12, 13, 30))
    await bot.deployment.start("gateway")
    assert "Late: this was due Fri 12 Mar 2027 at 13:00" in await bot.hears("Reminder: Thing 1")


@pytest.mark.soak
async def test_a_turn_run_twice_sets_one_and_a_full_disk_rings_it_once(bot, monkeypatch):
    call = Call("reminders", {"action": "set", "text": "Tea", "in_minutes": 60})
    bot.claude.script(call, Fail(401), call, Say("As you wish."))
    bot.telegram.say(OWNER, "?See to it")
    await bot.hears("refuses my key")
    bot.clock.advance(31)
    await bot.hears("As you wish.")
    await bot.idle()
    assert sum(text.startswith("Set a reminder") for text in bot.texts()) == 1

    tries = []

    def full(*_):
        tries.append(1)
        raise OSError("No space left on device")

    monkeypatch.setattr(book, "put", full)
    bot.clock.set(utc(12, 13, 1))
    await until(lambda: len(tries) > 2)
    await bot.hears("Reminder: Tea")
    monkeypatch.undo()
    await bot.hears("I can write to my soul again")
    await bot.idle()
    assert bot.texts().count("Reminder: Tea") == 1
    assert "No reminders" in await bot.ask("/reminders")
