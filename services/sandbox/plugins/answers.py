"""What `host.py` answers. A plugin could have written it itself, so nothing in it is trusted."""

from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError

from services.sandbox.plugins.host import LONGEST_REPLY
from shared.messages.base import Value
from shared.messages.plugins import CommandSpec, Offered, ToolSpec

_RULES = {
    "name": "must be 1 to 32 of a-z, 0-9 and _, and begin with a letter",
    "summary": "must be one line of text",
}


class Answer(Value):
    error: Annotated[str, Field(max_length=2000)] = ""


class Description(Answer):
    commands: Annotated[tuple[CommandSpec, ...], Field(max_length=10)] = ()
    tools: Annotated[tuple[ToolSpec, ...], Field(max_length=5)] = ()

    @property
    def labels(self) -> list[str]:
        return [label(each) for each in self.offers]

    @property
    def offers(self) -> tuple[CommandSpec | ToolSpec, ...]:
        return (*self.commands, *self.tools)

    @property
    def problem(self) -> str:
        """Why the plugin cannot be used, if it cannot."""
        if self.error:
            return self.error
        if twice := [each for each in self.labels if self.labels.count(each) > 1]:
            return f"it offers {twice[0]} twice"
        return "" if self.labels else "it offers nothing: no function has @command or @tool"


class Result(Answer):
    text: Annotated[str, Field(max_length=LONGEST_REPLY)] = ""
    storage: dict[str, Any] | None = None  # None if it refused


A = TypeVar("A", bound=Answer)


def label(offer: Offered) -> str:
    return f"/{offer.name}" if isinstance(offer, CommandSpec) else f"the tool {offer.name}"


def read_answer(kind: type[A], content: bytes | None) -> A:
    if content is None:
        return kind(error="it ended without an answer")
    try:
        return kind.model_validate_json(content)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        field = next((part for part in reversed(first["loc"]) if isinstance(part, str)), "answer")
        if first["type"] == "string_pattern_mismatch":
            return kind(error=f"the {field} {first['input']!r:.60} {_RULES[field]}")
        return kind(error=f"its {field:.40}: {first['msg']}")
