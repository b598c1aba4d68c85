"""All that a plugin imports from the bot. It needs only the standard library, so jobs start fast.

    from shared.plugin import Call, Refusal, command, tool

    @command("count", "Count up: /count 3")
    def count(call: Call) -> str:
        if not call.text.isdecimal():
            raise Refusal("I need a number: /count 3")
        call.storage["total"] = call.storage.get("total", 0) + int(call.text)
        return f"That makes {call.storage['total']}."

    @tool("mirror", "Reverses a text.")
    def mirror(call: Call, text: str) -> str:
        return text[::-1]

A plugin is one file. Each call loads it afresh, with no network, and may take ten seconds.
The decorators leave a function as it is, so a test just calls it: `count(Call("3"))`.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, TypeVar

F = TypeVar("F", bound=Callable[..., str])


class Call:  # no dataclass, whose import would slow every call by a quarter
    def __init__(
        self,
        text: str = "",
        storage: dict[str, Any] | None = None,
        name: str = "",
        is_owner: bool = True,
        now: datetime | None = None,
    ) -> None:
        self.text = text  # what follows the command; empty for a tool
        # JSON, private to this plugin and this person. Changes are kept if the function returns.
        self.storage = {} if storage is None else storage
        self.name = name  # the caller's display name
        self.is_owner = is_owner
        self.now = now or datetime.now(UTC)  # in the owner's zone


class Refusal(Exception):
    """For bad input. Its text is the reply, and it does not count as a failure."""


class Offer(NamedTuple):
    kind: Literal["command", "tool"]
    name: str
    summary: str
    for_guests: bool
    function: Callable[..., str]


OFFERS: list[Offer] = []


def command(name: str, summary: str, *, for_guests: bool = False) -> Callable[[F], F]:
    """`/name` calls the function with a `Call`, and the plain text that it returns is the reply."""
    return _offering("command", name, summary, for_guests)


def tool(name: str, summary: str, *, for_guests: bool = False) -> Callable[[F], F]:
    """The model may call the function. Every turn pays for its summary and parameters.

    After the `Call` come parameters of type str, int, float, bool, a `Literal` of strings, or a
    list of one of these. `Annotated[int, "in days"]` explains one; a default makes it optional.
    """
    return _offering("tool", name, summary, for_guests)


def _offering(
    kind: Literal["command", "tool"], name: str, summary: str, for_guests: bool
) -> Callable[[F], F]:
    def offer(function: F) -> F:
        OFFERS.append(Offer(kind, name, summary, for_guests, function))
        return function

    return offer
