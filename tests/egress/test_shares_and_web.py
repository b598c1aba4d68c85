from shared.messages.base import Person
from shared.messages.spend import Refusal
from shared.web import FETCH, SEARCH
from tests.bench.claude import Browse
from tests.egress.rig import refusal


async def test_guests_and_background_work_stop_at_their_shares_also_after_a_restart(rig):
    egress = rig
    await egress.start(METABOT_DAILY_BUDGET_USD="10")
    await egress.deployment.start("guardian")

    def guest(name):
        return egress.ticket(person=Person(id=name))

    await egress.spend(1.3, guest("1"))
    await egress.spend(1.2, guest("2"))
    await egress.ask(egress.ticket(background=True))
    await egress.spend(2, egress.ticket(background=True))
    await egress.deployment.restart()
    for ticket in (guest("3"), egress.ticket(background=True)):
        assert await refusal(egress.ask(ticket)) == (402, Refusal.SHARE)
    await egress.ask()


async def test_only_the_owner_gets_the_web_and_only_as_it_is_defined(egress):
    guests = egress.ticket(person=Person(id="1"))
    any_address = {key: value for key, value in FETCH.items() if key != "url_sources"}
    page = {"type": "document", "source": {"type": "url", "url": "http://127.0.0.1:1"}}
    fetched = {"type": "web_fetch_result", "content": page}
    smuggled = [
        {"role": "user", "content": [{"type": "web_fetch_tool_result", "content": fetched}]}
    ]
    for call in (
        egress.ask(guests, tools=[SEARCH]),
        egress.ask(tools=[SEARCH | {"max_uses": 500}]),
        egress.ask(tools=[any_address]),
        egress.ask(messages=smuggled),
    ):
        assert await refusal(call) == (403, Refusal.NOT_ALLOWED)
    assert not egress.claude.requests

    free = {"input_tokens": 1, "output_tokens": 0}
    egress.claude.script(Browse("Found.", usage=free))
    await egress.ask(tools=[SEARCH, FETCH])
    assert round(await egress.spent(), 3) == 0.01
