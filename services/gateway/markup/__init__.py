"""Turn a model's Markdown into Telegram messages: text and entities, never a parse mode.

Where a character could be markup or content it is content. A stray asterisk is a blemish;
a missing one changes the answer.
"""

from services.gateway.markup.blocks import write_blocks
from services.gateway.markup.characters import clean
from services.gateway.markup.model import Entity, Part
from services.gateway.markup.split import split
from services.gateway.markup.tail import tail

__all__ = ["Entity", "Part", "plain", "preview", "render"]


def render(markdown: str) -> list[Part]:
    """The messages to send, in order. Only blank input gives none."""
    canvas = write_blocks(clean(markdown))
    return split(canvas.text, canvas.spans) or plain(markdown)


def plain(text: str) -> list[Part]:
    """The messages that carry `text` as it is written."""
    return split(clean(text), [])


def preview(markdown: str) -> Part:
    """The latest part of a half-written answer, or an empty part while it is blank."""
    parts = render(tail(markdown))
    return parts[-1] if parts else Part("", ())
