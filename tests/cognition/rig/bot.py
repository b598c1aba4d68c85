"""A worker, with the parts of gateway and soulstore played for it.

    def test_it_answers(bot):
        bot.model.script(use("recall", words="cat"), say("Miso."))
        assert "Miso." in bot.ask("What is my cat called?").text

Tests are plain functions: the bot runs its own event loop, in which waiting takes no time.
"""

import asyncio
import os
from datetime import timedelta

from services.cognition.service import running
from shared.gauges import Gauges
from shared.messages.base import OWNER, Chat, Person, Said
from shared.messages.memory import Kept, Note, Recall, Recalled
from shared.messages.soul import Character, Context, GetContext
from shared.messages.turns import Answer, TakeTurn, Unanswered
from shared.profile import CHARACTER_KEY
from shared.pulse import Pulser
from shared.runtime import Runtime
from shared.settings import Settings
from shared.standing import StandingWatch
from shared.streams import TURNS
from shared.tickets import Ticket, new_id, ticket_key
from tests.cognition.rig.bus import MemoryBus
from tests.cognition.rig.loop import LoopClock
from tests.cognition.rig.model import ScriptedModel

CHARACTER = Character(
    name="Quillon", chapter_zero="I woke in a lighthouse.", values=("candour above comfort",)
)
THE_OWNER, A_GUEST = Person(id=OWNER, name="Odile"), Person(id="77", name="Gaspar")
_SECONDS_FOR_A_TURN = 300


class Bot:
    def __init__(self, runner):
        self.model = ScriptedModel(CHARACTER.chapter_zero)
        # By kind of question: the reply, or a function that makes it. With none, none comes.
        self.replies = {
            GetContext: Context(character=CHARACTER),
            Note: Kept(number=1),
            Recall: Recalled(passages=(), facts=()),
        }
        self.bus, self.settings = MemoryBus(self._reply), Settings(home=os.devnull)
        self.keys = self.bus.redis.keys
        self.keys[CHARACTER_KEY] = CHARACTER
        self._runner, self._stop = runner, asyncio.Event()
        self.clock = LoopClock(runner.get_loop())
        standing, pulser = StandingWatch(self.bus.redis, 30), Pulser(self.bus, Gauges(), "test")
        self.runtime = Runtime(self.settings, self.clock, self.bus, standing, pulser)

    def ask(self, *texts, person=THE_OWNER, **order):
        """The `Answer`, or the `Unanswered`. `order` may hold `pinned` and `previous`."""
        turn = self.turn(*texts, person=person, **order)
        self.run(self.bus.deliver(TURNS, turn))
        outcomes = self.outcomes(turn)
        assert len(outcomes) == 1, "a turn ends with exactly one Answer or Unanswered"
        return outcomes[0]

    def turn(self, *texts, person=THE_OWNER, **order):
        said = tuple(Said(id=number, text=text) for number, text in enumerate(texts))
        return TakeTurn(ticket=self.open_ticket(person), said=said, **order)

    def open_ticket(self, person=THE_OWNER):
        ticket = Ticket(
            id=new_id(),
            person=person,
            chat=Chat(id=1 if person.is_owner else int(person.id)),
            purpose="chat",
            cap_usd=1,
            deadline=self.clock.now() + timedelta(minutes=15),
        )
        self.keys[ticket_key(ticket.id)] = ticket
        return ticket.id

    def close_ticket(self, ticket):
        del self.keys[ticket_key(ticket)]

    def knows(self, **context):
        """Sets fields of the `Context` that soulstore gives."""
        self.replies[GetContext] = Context(character=CHARACTER, **context)

    def sent(self, *kinds):
        return [message for message in self.bus.sent if isinstance(message, kinds)]

    def outcomes(self, turn):
        return [each for each in self.sent(Answer, Unanswered) if each.ticket == turn.ticket]

    def run(self, work):
        async def in_time():
            async with asyncio.timeout(_SECONDS_FOR_A_TURN):
                return await work

        return self._runner.run(in_time())

    def start(self):
        loop = self._runner.get_loop()
        self._worker = loop.create_task(self._serve())
        either = [self._worker, loop.create_task(self.bus.is_consuming.wait())]
        self.run(asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED))
        if self._worker.done():
            self._worker.result()

    def stop(self):
        self._stop.set()
        self.run(self._worker)

    async def _serve(self):
        async with running(self.runtime):
            await self._stop.wait()
            self.runtime.report_health()  # raises if one of the worker's loops has died

    def _reply(self, question):
        reply = self.replies.get(type(question))
        return reply(question) if callable(reply) else reply
