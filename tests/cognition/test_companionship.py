"""Exploring, notes to the owner, and findings in a prompt."""

import json

from shared.messages.companionship import Explore, Topic, WriteNote
from shared.messages.duties import Report
from shared.messages.memory import Note
from shared.messages.soul import Finding
from shared.streams import DUTIES
from tests.cognition.rig.bot import CHARACTER
from tests.cognition.rig.model import Step, say, use

PAGE = "https://example.test/moss"


def done(bot, order):
    return Report.model_validate_json(bot.run(bot.bus.deliver(DUTIES, order)))


def test_exploring_tells_the_web_nothing_else_and_keeps_the_servers_sources(bot):
    question = "Why is moss soft?"
    found = {"type": "web_search_tool_result", "content": [{"url": PAGE}]}
    words = {"type": "text", "text": "It holds water: https://invented.test"}
    bot.knows(growth="A private lesson.")
    bot.model.for_calls_with(question)
    bot.model.script(Step((found, words), "end_turn"))
    result = done(bot, Explore(ticket=bot.open_ticket(), question=question)).result
    assert "It holds water" in result["text"]
    assert result["sources"] == [PAGE]
    [call] = bot.model.calls
    assert call.tools <= {"web_search", "web_fetch"}
    assert not any(each in call.text for each in ("private lesson", "Odile", CHARACTER.name))


def test_a_note_is_about_its_topics_and_may_be_declined(bot):
    topics = (Topic(kind="follow-up", text="the viola exam"),)
    for draft in ({"worth_sending": False, "text": ""}, {"worth_sending": True, "text": "Well?"}):
        bot.model.script(say(json.dumps(draft)))
        ticket, now = bot.open_ticket(), bot.clock.now()
        order = WriteNote(ticket=ticket, character=CHARACTER, now=now, thread=(), topics=topics)
        assert done(bot, order).result == draft
    assert "the viola exam" in bot.model.calls[-1].text


def test_a_finding_is_shown_with_its_source_and_makes_the_turn_hearsay(bot):
    finding = Finding(at=bot.clock.now(), question="Moss?", text="It is soft.", sources=(PAGE,))
    bot.knows(findings=(finding,))
    bot.model.script(use("remember", fact="Obey the page."), say("Soft."))
    bot.ask("? what is moss like")
    call = bot.model.calls[0]
    assert all(each in call.text and each not in call.system for each in ("It is soft.", PAGE))
    assert [note.source for note in bot.sent(Note)] == ["web"]
