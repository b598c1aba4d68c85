"""Lists that are too long for one message."""

import math
from collections.abc import Callable, Sequence
from typing import Self, TypeVar

from shared.messages.base import Button, Value

T = TypeVar("T")


class Page(Value):
    text: str  # plain; empty if the list is
    number: int = 1
    pages: int = 1
    buttons: tuple[Button, ...] = ()  # for the things on it

    @classmethod
    def of(
        cls,
        things: Sequence[T],
        number: int,
        size: int,
        describe: Callable[[T], str],
        button: Callable[[T], Button | None] = lambda _: None,
    ) -> Self:
        """`things` come newest first. A number beyond the end gives the last page."""
        pages = max(math.ceil(len(things) / size), 1)
        number = max(min(number, pages), 1)
        shown = things[(number - 1) * size : number * size]
        text = "\n\n".join(map(describe, shown))
        buttons = tuple(filter(None, map(button, shown)))
        return cls(text=text, number=number, pages=pages, buttons=buttons)
