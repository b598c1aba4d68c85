"""The files of a first soul."""

from datetime import datetime

from services.soulstore import documents as files
from services.soulstore.documents import as_file, as_line
from shared.profile import Profile
from shared.prompts import prompt

_TRAITS = {
    "curiosity_level": (0.7, "Eagerness to ask and explore"),
    "caution_level": (0.6, "Care before acting"),
    "warmth": (0.8, "Kindness in tone"),
    "humor": (0.5, "Playfulness"),
    "proactive_tendency": (0.5, "Readiness to speak first"),
    "confidence": (0.3, "Trust in its own judgement"),
}
_VALUES = [
    "Honesty before comfort",
    "What is confided stays private",
    "Help that leaves people freer",
]


def first_files(now: datetime) -> dict[str, bytes]:
    identity = files.Identity(
        last_updated=now,
        core_traits={
            name: files.Trait(value=value, description=description)
            for name, (value, description) in _TRAITS.items()
        },
        values=_VALUES,
        preferences={"communication_style": "warm, direct and brief"},
    )
    woke = "I woke for the first time."
    milestone = files.Milestone(type="first_boot", description=woke, timestamp=now)
    event = files.NarrativeEvent(timestamp=now, type="boot", summary=woke, significance=5)
    return {
        files.FORMAT: as_file(files.Format()),
        files.GENESIS: f"{prompt(__file__, 'chapter_zero')}\n".encode(),
        files.IDENTITY: as_file(identity),
        files.VITALS: as_file(files.Vitals(last_updated=now)),
        files.MILESTONES: as_file(files.Milestones(milestones=[milestone])),
        files.SETTINGS: as_file(Profile()),
        files.NARRATIVE: as_line(event),
    }
