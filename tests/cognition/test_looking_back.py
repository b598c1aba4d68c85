"""Reflection, diary and dream: a form filled in from a day, or an honest failure."""

import json
from datetime import date

import pytest

from shared.messages.duties import Report
from shared.messages.reflection import HaveDream, Recounted, Reflect, WriteDiary
from shared.streams import DUTIES
from tests.cognition.rig.bot import CHARACTER
from tests.cognition.rig.model import Fail, say

TURNS = tuple(
    Recounted(id=f"turn-{n}", at="Mon", kind="conversation", owner=f"words {n}", you="reply")
    for n in range(4)
)
ANSWER = {"insights": ["Calm."], "content": "Calm.", "question": "Why?"}


def order(bot, work=Reflect, **fields):
    day = {"character": CHARACTER, "day": date(2027, 3, 1), "turns": TURNS}
    message = work(ticket=bot.open_ticket(), **day, **fields)
    return Report.model_validate_json(bot.run(bot.bus.deliver(DUTIES, message)))


@pytest.mark.parametrize(
    ("kind", "fields"), [(Reflect, {}), (WriteDiary, {}), (HaveDream, {"kind": "growth"})]
)
def test_the_day_is_read_in_character_and_without_tools(bot, kind, fields):
    bot.model.script(say(json.dumps(ANSWER)))
    assert "Calm." in str(order(bot, kind, **fields).result)
    (call,) = bot.model.calls
    assert all(turn.owner in str(call.body["messages"]) for turn in TURNS)
    assert "tools" not in call.body


@pytest.mark.parametrize("step", [say("Sure!"), say(json.dumps(ANSWER), stop="max_tokens")])
def test_what_ignores_the_form_or_is_cut_off_is_no_result(bot, step):
    bot.model.script(step)
    report = order(bot)
    assert report.obstacle
    assert report.result is None


def test_a_model_with_a_small_window_gets_the_latest_turns(bot):
    bot.model.script(Fail(400, message="prompt is too long"), say(json.dumps(ANSWER)))
    assert order(bot).result
    assert "words 3" in str(bot.model.calls[-1].body)
    assert "words 0" not in str(bot.model.calls[-1].body)
