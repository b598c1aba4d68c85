"""Words a note to the owner, or finds that it is not worth one."""

import json

from services.cognition.core.layers import identity
from services.cognition.duties.study import Study
from shared.messages.companionship import Draft, WriteNote
from shared.prompts import prompt
from shared.tiers import Tier
from shared.tokens import clip_middle

_INSTRUCTIONS = prompt(__file__, "note")
_MESSAGE_TOKENS = 150


async def write_note(order: WriteNote, study: Study) -> Draft:
    material = {
        "now": f"{order.now:%A %Y-%m-%d %H:%M}",
        "latest_turns": [
            {
                "day": f"{turn.at.astimezone(order.now.tzinfo):%Y-%m-%d}",
                "owner": clip_middle(turn.said, _MESSAGE_TOKENS),
                "you": clip_middle(turn.reply, _MESSAGE_TOKENS),
            }
            for turn in order.thread
        ],
        "topics": [topic.model_dump() for topic in order.topics],
    }
    instructions = f"{identity(order.character, budget=400).text}\n\n{_INSTRUCTIONS}"
    as_text = json.dumps(material, ensure_ascii=False)
    return await study.fill_in(Draft, Tier.LIGHT, instructions, as_text, max_tokens=800)
