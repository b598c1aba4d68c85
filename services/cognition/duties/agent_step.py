"""An agent's step. It gets its instructions and the papers so far, and nothing of the owner's."""

import re
from collections.abc import Iterator

from services.cognition.core.weaver import Prompt
from services.cognition.duties.study import Study
from services.cognition.tool_loop import ToolLoop
from shared.messages.agents import DoStep, StepDone
from shared.prompts import prompt

_RULES, _HAND_OFF = prompt(__file__, "agent"), prompt(__file__, "agent_hand_off")
_NO_TASK = "Do what your instructions say."
_TAG = re.compile(r"<(?=\s*/?\s*(paper|task|sources|result|next)\b)", re.IGNORECASE)
_NEXT = re.compile(r"<next>\s*([^<]*?)\s*</next>")


async def do_step(order: DoStep, study: Study) -> StepDone:
    await study.permissions.wait_for_sandbox()  # a missed run is made up for right at the start
    weaver = await study.memory.weaver_for(study.ticket)
    # The agent's file chooses its tools, so the light model gets them too.
    toolbox = study.permissions.tools_of(study.ticket, order.tier, weaver.context)
    asked = Prompt(
        system="\n\n".join(filter(None, [*_instructions(order), weaver.context.skills])),
        thread=(),
        moment=f"It is {weaver.now:%A, %Y-%m-%d %H:%M}.",
        text="\n\n".join(_material(order)),
    )
    result = await ToolLoop(study.model, order.tier, toolbox, lambda _: None).run(asked)
    # What it said between its searches stands outside the tags. A small model may write none.
    text, _, after = result.written.rpartition("<result>")[2].partition("</result>")
    takers = _NEXT.findall(after) or _NEXT.findall(text)
    return StepDone(
        text=_NEXT.sub("", text).strip(),
        sources=result.pages,
        hand_to=takers[-1].lower() if takers and order.may_hand_to else "",
        is_cut_off=bool(result.remark),
    )


def _instructions(order: DoStep) -> Iterator[str]:
    yield _RULES.format(name=order.agent, output=prompt(__file__, f"agent_{order.output}"))
    if order.may_hand_to:
        yield "\n".join([_HAND_OFF, *(f"{each.by}: {each.text}" for each in order.may_hand_to)])
    yield f"Your instructions:\n\n{order.instructions}"


def _material(order: DoStep) -> Iterator[str]:
    for paper in order.papers:  # none can end its own block, and pass for the task
        yield f'<paper by="{paper.by}">\n{_TAG.sub("&lt;", paper.text)}\n</paper>'
    if order.sources:
        yield "\n".join(["<sources>", *order.sources, "</sources>"])
    yield f"<task>\n{order.brief or _NO_TASK}\n</task>"
