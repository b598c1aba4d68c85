"""A plugin's tool, as a turn uses it. The sandbox holds each call against the ticket once more."""

from pydantic import BaseModel

from shared.messages.plugins import ANSWER_SECONDS, CallTool, Told, ToolSpec, as_given
from shared.model.toolbox import Tool, ToolFailed, Use
from shared.streams import TOOL_CALLS


def in_the_sandbox(spec: ToolSpec) -> Tool:
    async def run(arguments: BaseModel, use: Use) -> str:
        given = as_given(arguments)
        call = CallTool(ticket=use.ticket.id, id=use.id, name=spec.name, arguments=given)
        told = await use.runtime.bus.ask(TOOL_CALLS, call, Told, ANSWER_SECONDS)
        if told.failed:
            raise ToolFailed(told.text)
        return told.text

    activity = f"using {spec.name}"
    return Tool(spec.name, spec.summary, spec.arguments, run, activity, acts=True, hearsay="file")
