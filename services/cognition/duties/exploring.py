"""Looks one question up on the web. The prompt holds nothing else, so no page can learn more."""

from services.cognition.core.weaver import Prompt
from services.cognition.duties.study import Study
from services.cognition.tool_loop import ToolLoop
from shared.messages.companionship import Explore, Explored
from shared.model.toolbox import Toolbox
from shared.prompts import prompt
from shared.tiers import Tier
from shared.web import web_tools

_NOTHING = "NOTHING_FOUND"
_INSTRUCTIONS = prompt(__file__, "explore").format(nothing=_NOTHING)


async def explore(order: Explore, study: Study) -> Explored:
    runtime, ticket = study.runtime, study.ticket
    web = web_tools(ticket, runtime.settings.model_for(Tier.STANDARD), runtime.settings)
    if not web:
        return Explored()
    toolbox = Toolbox((), ticket, runtime, web)
    asked = Prompt(_INSTRUCTIONS, (), f"Today: {runtime.clock.now():%Y-%m-%d}.", order.question)
    result = await ToolLoop(study.model, Tier.STANDARD, toolbox, lambda _: None).run(asked)
    if _NOTHING in result.written:
        return Explored()
    return Explored(text=result.written, sources=result.pages)
