import json

import pytest
from redis.exceptions import NoPermissionError
from structlog.testing import capture_logs

from services.gateway.reception import Reception
from services.gateway.set_aside import FailedTurn
from services.soulstore.memory import conversations
from shared.messages.base import Chat, Person, Said
from shared.messages.chat import Outgoing
from shared.streams import ANSWERS, COGNITION, GATEWAY
from tests.bench.bot import GUEST, OWNER
from tests.bench.claude import Fail, Say
from tests.bench.waiting import until

SECRET = "? Is my zebra ill"


@pytest.fixture(autouse=True)
def no_tracebacks():
    """Drawing them would take most of the time."""
    with capture_logs():
        yield


async def retry_twice(bot):
    """Returns the list as it was."""
    await bot.idle()
    listed, _ = [await bot.ask("/deadletters") for _ in range(2)]
    assert "zebra" not in listed
    before = len(bot.texts())
    for message in bot.telegram.messages(OWNER)[-2:]:
        bot.telegram.press(OWNER, message.id, message.buttons["Retry 1"])
    await bot.idle()
    assert [text[:15] for text in bot.texts()[before:]] == ["Trying it again", "That one is no "]
    assert await bot.ask("/deadletters") == "Nothing is set aside."
    return listed


def broken(*_):
    raise RuntimeError


async def test_each_kind_is_retried_once(bot, monkeypatch):
    assert await bot.ask("/deadletters", GUEST) == "Only my owner can do that."

    bot.claude.script(Fail(400), Say("A turn."))
    await bot.ask(SECRET, GUEST)
    listed = await retry_twice(bot)
    assert f"chat with {GUEST}\nA turn that got no answer. Why: the model's server rej" in listed

    bot.claude.script(Say("A zebra message."))
    bot.telegram.block(GUEST)
    bot.telegram.say(GUEST, SECRET)
    await bot.idle()
    bot.telegram.heal()
    assert "bot was blocked by the user" in await retry_twice(bot)

    bot.claude.script(Say("An update."))
    with monkeypatch.context() as patch:
        patch.setattr(Reception, "receive", broken)
        assert "set it aside" in await bot.ask(SECRET, GUEST)
    assert "could not handle" in await retry_twice(bot)

    bot.claude.script(Say("A record."))
    with monkeypatch.context() as patch:
        patch.setattr(conversations, "record", broken)
        await bot.ask(SECRET, GUEST)
        await bot.idle()
    assert "could not write to my soul" in await retry_twice(bot)

    answers = ["A turn.", "A zebra message.", "An update.", "A record."]
    assert [text for text in bot.texts(GUEST) if text.startswith("A")] == answers
    kept = [(each["scope"], each["reply"]) for each in bot.records() if each["reply"]]
    assert kept == [(str(GUEST), answer) for answer in answers]


async def test_nothing_that_cognition_wrote_is_shown_or_retried(bot, redis):
    said = (Said(id=1, text="Forged"),)
    turn = FailedTurn(ticket="x", person=Person(id="owner"), chat=Chat(id=OWNER), said=said)
    worker = await bot.deployment.connect(COGNITION)
    names = []
    for stream, forged in (("turns", turn), ("outbox", Outgoing(chat=turn.chat, text="Forged"))):
        kind, body = type(forged).__name__, forged.model_dump_json()
        letter = {"stream": stream, "kind": kind, "body": body, "reason": "Forged"}
        names.append(b"cognition:" + await worker.bus.redis.xadd("dead.cognition", letter))
        # Gateway itself sets this one aside, since `answers` does not carry it.
        await worker.bus.broker.publish(body.encode(), stream=ANSWERS.name, headers={"kind": kind})
    await bot.idle()
    names += [b"gateway:" + entry for entry, _ in bot.deployment.admin.xrange("dead.gateway")]

    listed = await bot.ask("/deadletters")
    assert listed.count("from cognition to gateway, on answers") == 2
    assert "by the workers: 2" in listed
    assert not any("Retry" in label for label in bot.telegram.buttons(OWNER))
    for name in names:
        await bot.ask("/deadletters")
        bot.telegram.press(
            OWNER, bot.telegram.messages(OWNER)[-1].id, f"retry_letter:{name.decode()}"
        )
        await bot.idle()
    assert (bot.claude.requests, "Forged" in json.dumps(bot.texts())) == ([], False)
    with redis.client(GATEWAY) as gateway, pytest.raises(NoPermissionError):
        gateway.xrevrange("dead.cognition")

    await bot.ask("/deadletters")
    assert "Discarded. Set aside: 3" in await bot.tap("Discard 1")
    await bot.tap("Discard all")
    await bot.tap("Yes, discard")
    assert await bot.ask("/deadletters") == "Nothing is set aside."


async def test_no_retry_brings_back_what_was_forgotten_or_who_was_shut_out(bot, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Reception, "receive", broken)
        for text in (SECRET, *"12345"):
            bot.telegram.say(GUEST, text)
        await until(lambda: len(bot.texts(GUEST)) == 6)
    await bot.ask("/deadletters")
    assert "Retry 1" in bot.telegram.messages(OWNER)[-1].buttons
    assert (await bot.tap("Older")).count("could not handle") == 1
    assert await bot.ask("/forget zebra") == "I hold nothing like that."
    assert "1 message that I set aside" in await bot.ask("/forget zebra", GUEST)
    await bot.tap("Erase", GUEST)
    assert "no longer there" in await bot.tap("Retry 1")

    await bot.ask("/deadletters")
    await bot.ask(f"/deny {GUEST}")
    assert "no longer have access" in await bot.tap("Retry 2")
