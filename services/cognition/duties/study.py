"""What a piece of background work has to work with."""

import re
from dataclasses import dataclass
from typing import TypeVar

from anthropic import transform_schema
from pydantic import BaseModel

from services.cognition.core.memory import Memory
from services.cognition.core.permissions import Permissions
from shared.messages.turns import Obstacle
from shared.model.client import Model
from shared.model.failures import NoAnswer
from shared.runtime import Runtime
from shared.tickets import Ticket
from shared.tiers import Tier

Form = TypeVar("Form", bound=BaseModel)


@dataclass(frozen=True)
class Study:
    runtime: Runtime
    model: Model
    memory: Memory
    permissions: Permissions
    ticket: Ticket

    async def fill_in(
        self, form: type[Form], tier: Tier, instructions: str, material: str, max_tokens: int = 4000
    ) -> Form:
        """One call without tools. An answer that is cut off or does not fit raises `NoAnswer`."""
        request = {
            "max_tokens": max_tokens,
            "system": instructions,
            "messages": [{"role": "user", "content": material}],
            "output_config": {"format": {"type": "json_schema", "schema": transform_schema(form)}},
        }
        reply = await self.model.call(self.ticket, tier, request, lambda _: None)
        # A local model may put a fence or a remark around it.
        found = re.search(r"\{.*\}", reply.text, re.DOTALL)
        if reply.stop_reason != "end_turn" or not found:
            raise NoAnswer(Obstacle.EMPTY)
        try:
            return form.model_validate_json(found[0])
        except ValueError:
            raise NoAnswer(Obstacle.EMPTY) from None
