"""Takes orders: the work that is not a turn."""

from collections.abc import Callable, Coroutine
from typing import Any

import structlog
from pydantic import BaseModel

from services.cognition.core.memory import Memory
from services.cognition.core.permissions import Permissions
from services.cognition.duties import looking_back
from services.cognition.duties.agent_step import do_step
from services.cognition.duties.exploring import explore
from services.cognition.duties.notes import write_note
from services.cognition.duties.study import Study
from services.cognition.duties.translating import translate
from shared.bus import REDIS_AWAY, Delivery
from shared.messages import reflection
from shared.messages.agents import DoStep
from shared.messages.companionship import Explore, Translate, WriteNote
from shared.messages.duties import Order, Report
from shared.messages.turns import Obstacle
from shared.model.client import Model
from shared.model.failures import NoAnswer
from shared.runtime import Runtime
from shared.tickets import TicketClosed

log = structlog.get_logger()

WORK: dict[type[Order], Callable[[Any, Study], Coroutine[Any, Any, BaseModel]]] = {
    DoStep: do_step,
    reflection.Reflect: looking_back.reflect,
    reflection.WriteDiary: looking_back.write_diary,
    reflection.HaveDream: looking_back.dream,
    Explore: explore,
    WriteNote: write_note,
    Translate: translate,
}


class Orders:
    def __init__(self, runtime: Runtime, model: Model, permissions: Permissions) -> None:
        self._runtime, self._model, self._permissions = runtime, model, permissions
        self._memory = Memory(runtime)

    async def on_order(self, order: Order, _: Delivery) -> Report:
        tickets = self._runtime.tickets
        if not (ticket := await tickets.get(order.ticket)):
            return Report(obstacle=Obstacle.HALTED)
        study = Study(self._runtime, self._model, self._memory, self._permissions, ticket)
        try:
            result = await tickets.while_open(ticket.id, WORK[type(order)](order, study))
        except TicketClosed:
            return Report(obstacle=Obstacle.HALTED)
        except NoAnswer as failure:
            return Report(obstacle=failure.obstacle)
        except REDIS_AWAY:
            raise
        except Exception:
            log.exception("duty_crashed", purpose=ticket.purpose)
            return Report(obstacle=Obstacle.BROKEN)
        return Report(result=result.model_dump(mode="json"))
