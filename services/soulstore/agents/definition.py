"""What an agent's file says."""

import json
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from services.soulstore.agents import schedule
from shared import built_in, front_matter
from shared.messages.agents import Output
from shared.tiers import Tier

FOLDER = "agents"
MOST_BYTES = 16_000
WEB_TOOLS = ("web_search", "web_fetch")
# Not `remember` or `reminders`: nobody watches an agent, so it changes nothing in the soul.
TOOLS = {
    "web_search": "search the web",
    "web_fetch": "read web pages",
    "recall": "search your private memories",
    "skill": "read your skills",
    "shell": "run commands in your workspace",
    "write_file": "write files in your workspace",
    "send_file": "send you files from your workspace",
}

NAME = re.compile(r"[a-z][a-z0-9-]{0,23}")
_BORROWED = re.compile(r"mcp:[\w-]+|plugin:(?!mcp_)\w+", re.ASCII)
_EMPTY = ("", "none", "nobody", "null", "off")
_NAME_RULE = "an agent's name has up to 24 lowercase letters, digits and hyphens"


def _name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise ValueError(_NAME_RULE)
    return name


def _tool(tool: str) -> str:
    is_borrowed = _BORROWED.fullmatch(tool) and tool.removeprefix("plugin:") not in built_in.TOOLS
    if tool not in TOOLS and not is_borrowed:
        raise ValueError(f"an agent can have {', '.join(TOOLS)}, mcp:SERVER and plugin:TOOL")
    return tool


def _schedule(words: str) -> str:
    when, rest = schedule.split(words)
    if rest:
        raise ValueError(f"I can't read what follows `{when}`")
    return when


def _listed(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _plain(value: Any) -> Any:
    return value.lower().removeprefix("$") if isinstance(value, str) else value


class Agent(BaseModel, frozen=True):
    name: str
    instructions: str
    role: Annotated[str, Field(max_length=200)]
    tier: Annotated[Tier, BeforeValidator(_plain)] = Tier.STANDARD
    tools: Annotated[
        tuple[Annotated[str, AfterValidator(_tool)], ...], BeforeValidator(_listed)
    ] = ()
    budget: Annotated[float, BeforeValidator(_plain), Field(ge=0.01, le=100)] = 0.25
    hands_to: Annotated[
        tuple[Annotated[str, AfterValidator(_name)], ...], BeforeValidator(_listed)
    ] = ()
    asks_first: bool = False  # it hands off only on the owner's button
    output: Annotated[Output, BeforeValidator(_plain)] = "text"
    schedule: Annotated[str, AfterValidator(_schedule)] = ""
    task: str = ""  # for a run that is given none

    @property
    def reads_the_web(self) -> bool:
        return any(tool in WEB_TOOLS for tool in self.tools)

    @property
    def sees_private_things(self) -> bool:
        return any(tool not in WEB_TOOLS for tool in self.tools)

    @property
    def ticket_tools(self) -> tuple[str, ...]:
        names = (tool.removeprefix("plugin:").replace("mcp:", "mcp_") for tool in self.tools)
        has_kits = any(tool.startswith("mcp:") for tool in self.tools)
        return (*names, *(("open_kit", "use_tool") if has_kits else ()))


_FIELDS = [field for field in Agent.model_fields if field not in ("name", "instructions")]


def place_of(name: str) -> str:
    return f"{FOLDER}/{name}.md"


def agent_kept_in(place: str) -> str | None:
    found = re.fullmatch(rf"{FOLDER}/([^/]+)\.md", place)
    return found[1] if found else None


def read(name: str, content: bytes) -> Agent:
    """Raises ValueError, with one line that names the cause."""
    _name(name)
    if len(content) > MOST_BYTES:
        raise ValueError(f"it has over {MOST_BYTES:,} bytes")
    page = front_matter.parse(content)
    if unknown := [field for field in page.fields if field not in _FIELDS]:
        raise ValueError(f"`{unknown[0]}` is not a field; these are: {', '.join(_FIELDS)}")
    if not page.body.strip():
        raise ValueError("it has no instructions below the front matter")
    given = {field: value for field, value in page.fields.items() if _plain(value) not in _EMPTY}
    given |= {"name": name, "role": page.text("role"), "instructions": page.body.strip()}
    try:
        agent = Agent.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise ValueError(f"`{first['loc'][0]}` has {first['input']!r:.60}: {cause}") from None
    if agent.output == "post" and (agent.sees_private_things or agent.hands_to):
        raise ValueError("an agent that writes posts has no tool but the web's, and no `hands_to`")
    return agent


def with_fields(content: bytes, **fields: str) -> bytes:
    """The same file, with these fields set or, if empty, taken out."""
    text = "\n".join(content.decode("utf-8-sig").strip().splitlines())
    head, rest = re.split(r"\n(?=---[ \t]*$)", text, maxsplit=1, flags=re.MULTILINE)
    for field, value in fields.items():
        head = re.sub(rf"\n{field}[ \t]*:.*(?:\n+[ \t].*)*", "", head)
        head += f"\n{field}: {json.dumps(value, ensure_ascii=False)}" if value else ""
    return f"{head}\n{rest}\n".encode()
