"""What the coding agent can do to its copy of the code."""

from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel, PositiveInt

from services.evolver.workbench import Workbench
from shared.messages.base import Text
from shared.model.toolbox import Tool, ToolFailed
from shared.prompts import prompt


class Read(BaseModel):
    path: Text
    from_line: PositiveInt = 1


class Search(BaseModel):
    pattern: Text
    folder: Text = "."


class Write(BaseModel):
    path: Text
    content: Text


class Edit(BaseModel):
    path: Text
    old: Text
    new: Text


class Shell(BaseModel):
    command: Text


async def _read(bench: Workbench, wanted: Read) -> str:
    lines = bench.read(wanted.path).splitlines(keepends=True)
    return "".join(lines[wanted.from_line - 1 :]) or "[nothing there]"


async def _search(bench: Workbench, wanted: Search) -> str:
    return await bench.run(("grep", "-rnIE", "-e", wanted.pattern, "--", wanted.folder))


async def _write(bench: Workbench, wanted: Write) -> str:
    bench.apply({wanted.path: wanted.content.encode()})
    return "Written."


async def _edit(bench: Workbench, wanted: Edit) -> str:
    text = bench.read(wanted.path)
    if (count := text.count(wanted.old)) != 1:
        raise ToolFailed(f"`old` has to occur exactly once, and occurs {count} times.")
    bench.apply({wanted.path: text.replace(wanted.old, wanted.new).encode()})
    return "Edited."


async def _shell(bench: Workbench, wanted: Shell) -> str:
    return await bench.run(("sh", "-c", wanted.command))


def tools_for(bench: Workbench) -> list[Tool]:
    def tool(arguments: type[BaseModel], run: Callable[[Workbench, Any], Awaitable[str]]) -> Tool:
        name = arguments.__name__.lower()
        description = prompt(__file__, f"{name}_tool")
        return Tool(name, description, arguments, lambda wanted, *_: run(bench, wanted))

    return [
        tool(Read, _read),
        tool(Search, _search),
        tool(Write, _write),
        tool(Edit, _edit),
        tool(Shell, _shell),
    ]
