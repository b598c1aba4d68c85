"""Puts the introduction into the owner's language."""

from services.cognition.duties.study import Study
from shared.messages.companionship import Translate, Translation
from shared.prompts import prompt
from shared.tiers import Tier

_INSTRUCTIONS = prompt(__file__, "translate")


async def translate(order: Translate, study: Study) -> Translation:
    material = order.model_dump_json(include={"text", "owners_words", "app_language"})
    return await study.fill_in(Translation, Tier.LIGHT, _INSTRUCTIONS, material, max_tokens=800)
