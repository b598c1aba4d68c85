"""The tools that reach the soul. Soulstore confines both to the ticket's scope."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from services.cognition.core.recollection import describe
from shared.messages.memory import Kept, Note, Recall, Recalled
from shared.model.toolbox import Tool, ToolFailed, Use
from shared.prompts import prompt
from shared.streams import SOUL_REQUESTS


class ToRemember(BaseModel):
    fact: str
    source: Literal["person", "forward", "web", "file"] = "person"
    replaces: int | None = Field(None, description="# of the fact that this outdates")


class ToRecall(BaseModel):
    words: str = ""
    since: date | None = None
    until: date | None = None


async def _remember(wanted: ToRemember, use: Use) -> str:
    source = (use.ticket.hearsay or "person") if wanted.source == "person" else wanted.source
    note = Note(ticket=use.ticket.id, text=wanted.fact, source=source, replaces=wanted.replaces)
    kept = await use.runtime.bus.ask(SOUL_REQUESTS, note, Kept)
    if kept.refusal:
        raise ToolFailed(kept.refusal)
    return f"Kept as #{kept.number}."


async def _recall(wanted: ToRecall, use: Use) -> str:
    ticket, runtime = use.ticket, use.runtime
    question = Recall(ticket=ticket.id, words=wanted.words, since=wanted.since, until=wanted.until)
    found = await runtime.bus.ask(SOUL_REQUESTS, question, Recalled)
    zone = (await runtime.local_time()).tzinfo
    if found.findings:
        use.toolbox.heard("web")
    return describe(found.passages, found.facts, found.findings, zone) or "Nothing found."


REMEMBER = Tool("remember", prompt(__file__, "remember_tool"), ToRemember, _remember, acts=True)
RECALL = Tool("recall", prompt(__file__, "recall_tool"), ToRecall, _recall, "remembering")
