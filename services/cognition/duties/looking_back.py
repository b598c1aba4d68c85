"""Reflection, diary and dream: one call each, on what soulstore shows of a day."""

from typing import TypeVar

from pydantic import BaseModel

from services.cognition.core.layers import identity
from services.cognition.duties.study import Study
from shared.messages import reflection as messages
from shared.messages.turns import Obstacle
from shared.model.failures import NoAnswer
from shared.prompts import prompt
from shared.tiers import Tier

Form = TypeVar("Form", bound=BaseModel)

_MAX_TOKENS = 8000  # with its thinking


async def reflect(order: messages.Reflect, study: Study) -> messages.Findings:
    traits = ", ".join(order.character.traits)
    task = prompt(__file__, "reflection").format(traits=traits)
    return await _look_back(order, study, task, messages.Findings)


async def write_diary(order: messages.WriteDiary, study: Study) -> messages.DiaryPage:
    return await _look_back(order, study, prompt(__file__, "diary"), messages.DiaryPage)


async def dream(order: messages.HaveDream, study: Study) -> messages.Dreamt:
    return await _look_back(order, study, prompt(__file__, "dream"), messages.Dreamt)


async def _look_back(order: messages.LookBack, study: Study, task: str, form: type[Form]) -> Form:
    who = identity(order.character, budget=500).text
    instructions = "\n\n".join([who, prompt(__file__, "looking_back"), task])
    while True:
        material = order.model_dump_json(exclude={"ticket", "character"}, exclude_defaults=True)
        try:
            return await study.fill_in(form, Tier.STANDARD, instructions, material, _MAX_TOKENS)
        except NoAnswer as failure:
            if failure.obstacle is not Obstacle.TOO_LONG or len(order.turns) < 2:
                raise
        # For a model with a small window.
        order = order.model_copy(update={"turns": order.turns[len(order.turns) // 2 :]})
