"""A turn of guardian's own, through a real worker and the real model."""

from datetime import timedelta

from pydantic import RootModel

from shared.bus import NoReply
from shared.messages.base import TERMINAL, Person, Said
from shared.messages.turns import Answer, Obstacle, TakeTurn, Unanswered
from shared.prompts import prompt
from shared.runtime import Runtime
from shared.streams import TEST_TURNS
from shared.tickets import TEST_TURN, Ticket, new_id, ticket_key
from shared.tiers import Tier

_TIME = timedelta(seconds=90)
_CAP_USD = 0.25


class _Outcome(RootModel[Answer | Unanswered]):
    pass


async def take_test_turn(runtime: Runtime) -> Obstacle | None:
    """None if it was answered. It is nobody's turn, so its prompt holds nothing private."""
    ticket = Ticket(
        id=new_id(),
        person=Person(id=TEST_TURN),
        chat=TERMINAL,
        purpose=TEST_TURN,
        cap_usd=_CAP_USD,
        deadline=runtime.clock.now() + 10 * _TIME,
    )
    said = Said(id=1, text=prompt(__file__, "test_turn"))
    order = TakeTurn(ticket=ticket.id, said=(said,), pinned=Tier.STANDARD)
    bus, key = runtime.bus, ticket_key(ticket.id)
    await bus.redis.set(key, ticket.model_dump_json(), ex=2 * _TIME)
    try:
        outcome = (await bus.ask(TEST_TURNS, order, _Outcome, _TIME.total_seconds())).root
    except NoReply:
        return Obstacle.EMPTY  # the model may be what hangs
    except ValueError:
        return Obstacle.BROKEN
    finally:
        await bus.redis.delete(key)
    if isinstance(outcome, Unanswered):
        return outcome.obstacle
    return None if outcome.text.strip() else Obstacle.EMPTY
