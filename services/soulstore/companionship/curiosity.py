"""Explores one question at a time, in the lulls of a day on which the owner is around."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial

from services.soulstore.companionship import questions
from services.soulstore.companionship.knowledge import KNOWLEDGE, Learnt
from services.soulstore.companionship.questions import QUESTIONS, Question
from services.soulstore.duties.duty import Deed, Duty, Outcome
from services.soulstore.duties.roster import roster
from services.soulstore.reflection import texts
from services.soulstore.soul import Soul
from shared.messages.base import OWNER, Button
from shared.messages.companionship import DROP_QUESTION, Explore, Explored
from shared.messages.paging import Page

MOST_A_DAY, CAP_USD = 3, 0.15
_LULL, _JUST_NOW = timedelta(minutes=15), timedelta(hours=1)
_UNDER_WAY = timedelta(minutes=10)
_LENGTH, _MOST_SOURCES, _PAGE = 1000, 5, 5
_SOURCE = re.compile(r"https?://[!-~]{1,500}")
_ORIGINS = {"owner": "You asked", "chat": "From our chats", "dream": "From a dream"}


def due(soul: Soul, local: datetime) -> Iterator[Duty]:
    under_way = {name for name, e in roster(soul).efforts.items() if local - e.at < _UNDER_WAY}
    is_time = _is_time(soul, local)
    queue = questions.waiting(soul) if is_time or under_way else []
    # What is being paid for is finished, even if the owner writes or the queue changes.
    begun = [question for question in queue if _name(question) in under_way]
    if begun or (queue and is_time):
        question = (begun or queue)[0]
        yield Duty(
            _name(question),
            "curiosity",
            finish=partial(_keep, question),
            order=lambda _, ticket: Explore(ticket=ticket, question=question.text),
            give_up=lambda soul, _: Deed(append=questions.closing(soul, question, "explored")),
            tools=("web_search",),
            cap_usd=CAP_USD,
            exploring=True,
        )


def page(soul: Soul, number: int, local: datetime) -> Page:
    def describe(each: Question | Learnt) -> str:
        if isinstance(each, Question):
            return f"Waiting. {_ORIGINS[each.origin]}: {each.text}"
        found = f"Found on {each.timestamp.astimezone(local.tzinfo):%Y-%m-%d}, unverified"
        return "\n".join([f"{found}: {each.question}", each.text, *each.sources])

    # The latest findings come first, so that a long queue does not bury them.
    found = list(KNOWLEDGE.entries(soul).values())[::-1]
    things: list[Question | Learnt] = [*found[:2], *questions.waiting(soul), *found[2:]]
    return Page.of(things, number, _PAGE, describe, _drop_button)


def _drop_button(each: Question | Learnt) -> Button | None:
    if isinstance(each, Learnt):
        return None
    return Button(label=f"Drop: {texts.cut(each.text, 32)}", action=f"{DROP_QUESTION}:{each.id}")


def _name(question: Question) -> str:
    return f"explore:{question.id}"


def _is_time(soul: Soul, local: datetime) -> bool:
    """A search costs half of what a silent day may, so such a day has none."""
    midnight = local.replace(hour=0, minute=0, second=0, microsecond=0)
    lately = min(midnight, local - _JUST_NOW)
    spoke = soul.index.past(OWNER).moments(1, latest=True)
    recent = QUESTIONS.since(soul, lately)
    asked = any(each.state == "waiting" for each in recent)
    return (
        (asked or any(at >= midnight for at in spoke))
        and all(local - at >= _LULL for at in spoke)
        and sum(each.state == "explored" for each in recent) < MOST_A_DAY
    )


def _keep(question: Question, soul: Soul, outcome: Outcome) -> Deed:
    """Without a source it is the model's own word, which is not knowledge."""
    found = Explored.model_validate(outcome.result)
    lines = questions.closing(soul, question, "explored")
    text = texts.line(found.text, _LENGTH)
    if text and (sources := tuple(filter(_SOURCE.fullmatch, found.sources))[:_MOST_SOURCES]):
        learnt = Learnt(
            id=f"found-{question.id}",
            timestamp=soul.clock.now(),
            drawn_from=(question.id,),
            question=question.text,
            text=text,
            sources=sources,
        )
        lines |= KNOWLEDGE.lines(learnt)
    return Deed(append=lines)
