"""Plays gateway and cognition towards a real egress."""

import asyncio
from contextlib import AsyncExitStack
from datetime import timedelta

import anthropic
import pytest

from shared.messages.base import OWNER, Chat, Notice, Person
from shared.messages.spend import ReportSpend, SpendReport
from shared.profile import PROFILE_KEY, Profile
from shared.streams import GATEWAY, SPEND_COMMANDS, SPEND_NOTICES
from shared.tickets import Ticket, new_id, ticket_key
from tests.bench.claude import API_KEY, Claude, Say
from tests.bench.loopback import serve
from tests.bench.redis_server import free_port
from tests.bench.waiting import until

HAIKU, SONNET, OPUS = "claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"
REQUEST = {"model": SONNET, "max_tokens": 16_000, "messages": [{"role": "user", "content": "hi"}]}


def costing(usd, **options):
    """An answer that costs this much on the standard model."""
    usage = {"input_tokens": round(usd / 2e-6) - 5, "output_tokens": 1}
    return Say("one two three four", usage=usage, **options)


async def refusal(call):
    with pytest.raises(anthropic.APIStatusError) as caught:
        await call
    return caught.value.status_code, caught.value.body["error"]["type"]


class Rig(AsyncExitStack):
    def __init__(self, deployment):
        super().__init__()
        self.deployment, self.claude = deployment, Claude()

    async def prepare(self, app=None, **environment):
        upstream = await self.enter_async_context(serve(app or self.claude.app))
        self.bus = (await self.deployment.connect(GATEWAY)).bus
        self.url = f"http://127.0.0.1:{free_port()}"  # chosen last, so the others cannot take it
        self._sdk = anthropic.AsyncAnthropic(api_key="none", base_url=self.url, max_retries=0)
        self.push_async_callback(self._sdk.close)
        self.deployment.environment |= {
            "ANTHROPIC_BASE_URL": upstream,
            "ANTHROPIC_API_KEY": API_KEY,
            "METABOT_EGRESS_URL": self.url,
            **environment,
        }

    async def start(self, app=None, **environment):
        await self.prepare(app, **environment)
        await self.deployment.start("egress")

    def ticket(self, cap_usd=100, purpose="chat", person=None, background=False):
        ticket = Ticket(
            id=new_id(),
            person=person or Person(id=OWNER),
            background=background,
            chat=Chat(id=1),
            purpose=purpose,
            cap_usd=cap_usd,
            deadline=self.deployment.clock.now() + timedelta(hours=1),
        )
        self.deployment.admin.set(ticket_key(ticket.id), ticket.model_dump_json())
        return ticket.id

    async def begin(self, step, ticket=None, **changes):
        """A call in flight, and the event that lets it finish."""
        step.hold, seen = asyncio.Event(), len(self.claude.requests)
        self.claude.script(step)
        call = asyncio.create_task(self.ask(ticket, **changes))
        await until(lambda: any(request.held for request in self.claude.requests[seen:]))
        return call, step.hold

    def close_ticket(self, ticket):
        self.deployment.admin.delete(ticket_key(ticket))

    def set_profile(self, **fields):
        self.deployment.admin.set(PROFILE_KEY, Profile(**fields).model_dump_json())

    def client(self, ticket=None):
        return self._sdk.with_options(api_key=ticket or self.ticket())

    def stream(self, ticket=None, **changes):
        return self.client(ticket).messages.stream(**REQUEST | changes)

    async def ask(self, ticket=None, **changes):
        async with self.stream(ticket, **changes) as stream:
            return await stream.get_final_message()

    async def spend(self, usd, ticket=None):
        self.claude.script(costing(usd))
        await self.ask(ticket)

    async def command(self, command):
        return await self.bus.ask(SPEND_COMMANDS, command, SpendReport, seconds=20)

    async def report(self):
        return await self.command(ReportSpend())

    async def spent(self):
        return (await self.report()).spent_usd

    async def listen_for_notices(self):
        notices = []

        async def keep(notice: Notice, _):
            notices.append(notice)

        self.bus.subscribe(SPEND_NOTICES, keep)
        await self.enter_async_context(self.bus.consuming())
        return notices
