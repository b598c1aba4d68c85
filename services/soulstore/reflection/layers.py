"""What the owner's private prompts hold of all this. It changes in the evening and at night."""

from services.soulstore.reflection import lessons
from services.soulstore.reflection.entries import DIARY, DREAMS, REFLECTIONS
from services.soulstore.soul import Soul
from shared.tokens import clip


def growth(soul: Soul) -> str:
    """Lessons first, since the layer's budget cuts its end."""
    identity, learnt = soul.identity(), [f"- {each.text}" for each in lessons.active(soul)]
    nights = [each for each in REFLECTIONS.entries(soul).values() if each.type == "daily"]
    weak_at = ", ".join(nights[-1].weak_at) if nights else ""
    lines = [
        "Lessons that you learnt (where two disagree, the later holds):" * bool(learnt),
        *learnt,
        weak_at and f"Take extra care, as these often went badly: {weak_at}.",
        identity.workload_summary,
        identity.growth_summary,
    ]
    return "\n".join(filter(None, lines))


def narrative(soul: Soul) -> tuple[str, ...]:
    lines = []
    if pages := [*DIARY.entries(soul).values()]:
        lines.append(f"Your diary of {pages[-1].date}: {_start(pages[-1].content, 90)}")
    if dreams := [*DREAMS.entries(soul).values()]:
        dream = dreams[-1]
        told = f"{_start(dream.content, 50)} {_start(dream.question, 40)}"
        lines.append(f"Your dream of {dream.date} (imagined: none of it happened): {told}")
    return *lines, *soul.recent_events()


def _start(text: str, tokens: int) -> str:
    return clip(" ".join(text.split()), tokens)
