"""Plugins: what they offer, and calls to them. Every message is answered with `Told`."""

import functools
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, FiniteFloat, create_model

from shared.messages.base import InChat, Message, Person, Text, Value

PLUGINS_KEY = "sandbox:plugins"  # the `Catalog`. It expires unless the sandbox lives
ANSWER_SECONDS = 25  # how long a caller waits, and so how long a call is worth running

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,31}$")]
_ONE_LINE = r"^[^\s\p{C}][^\p{Cc}]*$"
_TYPES = {"str": str, "int": int, "float": FiniteFloat, "bool": bool}


class Offered(Value):
    name: Name
    for_guests: bool

    def is_open_to(self, person: Person) -> bool:
        return person.is_owner or self.for_guests


class CommandSpec(Offered):
    summary: Annotated[str, Field(max_length=100, pattern=_ONE_LINE)]


class Parameter(Value):
    name: Name
    type: Literal["str", "int", "float", "bool"]
    choices: Annotated[tuple[Annotated[str, Field(max_length=40)], ...], Field(max_length=20)] = ()
    is_list: bool = False
    required: bool = True
    summary: Annotated[str, Field(max_length=100)] = ""


class ToolSpec(Offered):
    """A plugin gives no schema of its own, so it cannot give one that the model's API refuses."""

    summary: Annotated[str, Field(max_length=300, pattern=_ONE_LINE)]
    parameters: Annotated[tuple[Parameter, ...], Field(max_length=8)] = ()

    @property
    def arguments(self) -> type[BaseModel]:
        return _model_of(self.parameters)


@functools.lru_cache
def _model_of(parameters: tuple[Parameter, ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for each in parameters:
        kind: Any = Literal[each.choices] if each.choices else _TYPES[each.type]
        kind = list[kind] if each.is_list else kind
        about: dict[str, Any] = {"alias": each.name, "description": each.summary or None}
        # Under an alias, since `copy` or `model_config` would clash with pydantic's own names.
        fields[f"given_{each.name}"] = (
            (kind, Field(**about)) if each.required else (kind | None, Field(None, **about))
        )
    return create_model("Arguments", **fields)


def as_given(arguments: BaseModel) -> dict[str, Any]:
    return arguments.model_dump(by_alias=True, exclude_none=True)


class Catalog(Value):
    commands: tuple[CommandSpec, ...] = ()
    tools: tuple[ToolSpec, ...] = ()
    runs_jobs: bool = False  # the sandbox can confine them


class ForPlugins(InChat):
    """What a person typed."""


class RunCommand(ForPlugins):
    id: str  # a call that is sent again changes the storage once
    person: Person
    name: str
    text: Text


class ListPlugins(ForPlugins):
    pass


class SwitchPlugin(ForPlugins):
    name: Text
    on: bool


class CallTool(Message):
    ticket: str
    name: str
    arguments: dict[str, Any]
    id: str  # a call that is made again changes the storage once


class Told(Value):
    text: Text
    failed: bool = False


FROM_GATEWAY = (RunCommand, ListPlugins, SwitchPlugin)
FROM_COGNITION = (CallTool,)
