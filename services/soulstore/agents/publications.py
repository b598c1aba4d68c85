"""Filed results, and the owner's approvals to publish them. Each approval is good once."""

import hashlib
import re
from datetime import datetime

from pydantic import Field

from services.soulstore.agents.tasks import Task
from services.soulstore.memory.notes import Entry
from services.soulstore.notebooks import Notebook
from services.soulstore.soul import Soul
from shared.messages.agents import PUBLISH, Approval, Claimed, MarkPublished, Place, Sheet
from shared.messages.base import Button
from shared.messages.soul import Done

_TITLE_CHARACTERS = 120
_GONE = "That text is no longer on offer, so nothing was published. /tasks shows what is."
_NO_PART_OF_A_TITLE = re.compile(r"^#+ |\*\*|[\ufffe\uffff]")  # YAML cannot hold the last two
_ANGLES = str.maketrans("<>", "‹›")  # some themes print a title unescaped


class Filed(Entry):
    title: str
    text: str
    post: str = ""  # for the channel. Without one, nothing is on offer
    claims: dict[Place, int] = Field(default_factory=dict)  # approvals that were used
    published: dict[Place, str] = Field(default_factory=dict)  # where
    published_at: datetime | None = None

    def text_for(self, place: Place) -> str:
        return self.post if place == "channel" else self.text

    def token(self, place: Place, claims: int) -> str:
        shown = self.id, place, self.title, self.text_for(place), claims
        return hashlib.sha256(ascii(shown).encode()).hexdigest()[:24]


BOOK = Notebook("publications.jsonl", Filed)


def find(soul: Soul, task_id: str) -> Filed | None:
    return BOOK.entries(soul).get(f"filed:{task_id}")


def title_in(answer: str) -> str:
    line = _NO_PART_OF_A_TITLE.sub("", next(iter(answer.strip().splitlines()), "")).strip()
    quoted = re.fullmatch('["“]([^"“”]*)["”]', line)
    return (quoted[1] if quoted else line).translate(_ANGLES)[:_TITLE_CHARACTERS]


def filed(soul: Soul, task: Task, title: str, post: str = "") -> Filed:
    sources = "".join(f"\n- {url}" for url in task.sources)
    return Filed(
        id=f"filed:{task.id}",
        timestamp=soul.clock.now(),
        drawn_from=(task.id,),
        title=title_in(title) or f"Task {task.number}",
        text=(task.work or post) + (sources and f"\n\n---\n{sources}"),
        post=post,
    )


def offer(entry: Filed | None, place: Place) -> Sheet:
    """Plain text, so that no address hides behind a link."""
    if not entry or not entry.post:
        return Sheet(text=_GONE)
    if where := entry.published.get(place):
        return Sheet(text=f"That is published already: {where}")
    claims = entry.claims.get(place, 0)
    if place == "channel":
        question, label, shown = "Post this to your Telegram channel?", "Post", entry.post
    else:
        question, label = "Put this on your blog?", "Publish"
        shown = f"Title: {entry.title}\n\n{entry.text}"
    if claims:
        question = f"I can't tell whether this reached your {place}, so look first. {question}"
    action = f"{PUBLISH}:{entry.drawn_from[0]}:{place}:{entry.token(place, claims)}"
    button = Button(label=f"{label} {'again' if claims else f'to the {place}'}", action=action)
    return Sheet(text=f"{question}\n\n{shown}", buttons=(button,))


def claim(soul: Soul, approval: Approval) -> Claimed:
    entry, place = find(soul, approval.task), approval.place
    claims = entry.claims.get(place, 0) if entry else 0
    if not entry or not entry.post or place in entry.published:
        return Claimed(refusal=offer(entry, place))
    if approval.token != entry.token(place, claims):  # used, or for another text
        return Claimed(refusal=offer(entry, place))
    _note(soul, "approve", entry, claims=entry.claims | {place: claims + 1})
    return Claimed(title=entry.title, text=entry.text_for(place))


def unclaim(soul: Soul, approval: Approval) -> Done:
    entry, place = find(soul, approval.task), approval.place
    if entry and approval.token == entry.token(place, fewer := entry.claims.get(place, 0) - 1):
        _note(soul, "not published", entry, claims=entry.claims | {place: fewer})
    return Done()


def mark(soul: Soul, done: MarkPublished) -> Done:
    if entry := find(soul, done.task):
        published = entry.published | {done.place: done.where}
        _note(soul, "publish", entry, published=published, published_at=soul.clock.now())
    return Done()


def _note(soul: Soul, action: str, entry: Filed, **changes: object) -> None:
    soul.write(action, "owner", append=BOOK.lines(entry.model_copy(update=changes)))
