"""The events that the bot tells of itself."""

from datetime import datetime

from services.soulstore.documents import NARRATIVE, NarrativeEvent, as_line
from services.soulstore.soul import Soul
from shared.messages.evolution import RecordEvolution


def record_evolution(soul: Soul, report: RecordEvolution) -> None:
    event = NarrativeEvent(
        timestamp=report.at,
        type="evolution",
        summary=report.summary,
        significance=report.significance,
    )
    if (line := as_line(event)) not in soul.vault.lines(NARRATIVE):  # it may be delivered twice
        soul.write("evolution", "evolver", append={NARRATIVE: line})


def went_live(soul: Soul) -> list[datetime]:
    """When each evolution did. Evolver ends a summary with the state."""
    live = (e for e in soul.narrative() if e.type == "evolution" and e.summary.endswith("): live"))
    return [event.timestamp for event in live]
