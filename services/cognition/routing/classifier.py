"""The router's last stage: the light model's opinion, with a short deadline."""

import asyncio
import json

from shared.model.client import Model
from shared.model.failures import NoAnswer, Transient
from shared.prompts import prompt
from shared.tickets import Ticket
from shared.tiers import Route, Tier
from shared.tokens import clip

DEADLINE_SECONDS = 1.5
FALLBACK = Route(tier=Tier.STANDARD, reason="no pattern fitted and the classifier did not decide")

_INSTRUCTIONS = prompt(__file__, "classifier")
_SCHEMA = {
    "type": "object",
    "properties": {"tier": {"type": "string", "enum": list(Tier)}},
    "required": ["tier"],
    "additionalProperties": False,
}


async def classify(model: Model, ticket: Ticket, text: str) -> Route:
    request = {
        "max_tokens": 200,
        "system": _INSTRUCTIONS,
        "messages": [{"role": "user", "content": clip(text, 400)}],
        "output_config": {"format": {"type": "json_schema", "schema": _SCHEMA}},
    }
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            reply = await model.call_once(ticket, Tier.LIGHT, request, kind="router")
        return Route(tier=json.loads(reply.text)["tier"], reason="the classifier chose it")
    except (TimeoutError, NoAnswer, Transient, ValueError, LookupError, TypeError):
        return FALLBACK
