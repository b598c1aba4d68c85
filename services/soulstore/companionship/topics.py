"""What there is to say. Code finds it, so that a morning with nothing costs nothing."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, islice

from services.soulstore.agents import tasks
from services.soulstore.companionship.knowledge import KNOWLEDGE
from services.soulstore.duties.roster import roster
from services.soulstore.reflection.entries import REFLECTIONS
from services.soulstore.soul import Soul
from shared.messages.base import OWNER
from shared.messages.companionship import Topic
from shared.settings import Settings
from shared.tokens import clip

_STILL_NEWS = timedelta(days=3)
_PLANNED_AHEAD = timedelta(days=100)
_MOST_NEWS = 2


@dataclass(frozen=True)
class Matter:
    id: str
    topic: Topic
    footnote: str = ""  # which code adds to the note


def matters(
    soul: Soul, local: datetime, settings: Settings, besides: Set[str], *, with_news: bool
) -> list[Matter]:
    """One follow-up at most, since two questions at once get one answer."""

    def first(count: int, found: Iterator[Matter]) -> Iterator[Matter]:
        return islice((each for each in found if each.id not in besides), count)

    news = chain(_reports(soul, local, settings), _findings(soul, local)) if with_news else iter(())
    return [*first(1, _follow_ups(soul, local)), *first(_MOST_NEWS, news)]


def _follow_ups(soul: Soul, local: datetime) -> Iterator[Matter]:
    for reflection in REFLECTIONS.since(soul, local - _PLANNED_AHEAD):
        for number, each in enumerate(reflection.follow_ups):
            if timedelta(0) <= local.date() - each.after <= _STILL_NEWS:
                text = f"{each.about} (mentioned on {reflection.date})"
                yield Matter(f"{reflection.id} {number}", Topic(kind="follow-up", text=text))


def _reports(soul: Soul, local: datetime, settings: Settings) -> Iterator[Matter]:
    """Each is sent when it is done, but in quiet hours without a sound."""
    seen = max([local - timedelta(days=1), *soul.index.past(OWNER).moments(1, latest=True)])
    for task in reversed(tasks.BOOK.since(soul, local - _STILL_NEWS)):
        last_step = roster(soul).efforts.get(task.step)
        ended = last_step.at.astimezone(local.tzinfo) if last_step else seen
        if task.state == "done" and task.work and ended > seen and settings.is_quiet(ended):
            yield Matter(task.id, Topic(kind="report", text=clip(task.brief or task.path[0], 60)))


def _findings(soul: Soul, local: datetime) -> Iterator[Matter]:
    for each in reversed(KNOWLEDGE.since(soul, local - _STILL_NEWS)):
        topic = Topic(kind="finding", text=f"{each.question} {each.text}")
        yield Matter(each.id, topic, "".join(each.sources[:1]))
