"""The original's life story: its last week and its monthly archive, as one log."""

from services.soulstore import documents as files
from services.soulstore.backups.parcel import Arrival

_ARCHIVE = "narrative-archive/"
_INNER_LIFE = "reflections.jsonl", "dreams.jsonl", "diary.jsonl"

# The narrative enters the owner's prompts, and other events tell of what anybody said.
_ABOUT_ITSELF = {"boot", "shutdown", "milestone", "evolution", "identity_change"}


class _Entry(files.Document):
    """Any JSON object."""


def take(found: dict[str, bytes], arrival: Arrival) -> None:
    logs = [name for name in found if name == files.NARRATIVE or name.startswith(_ARCHIVE)]
    events: dict[bytes, files.NarrativeEvent] = {}
    for name in logs:
        events |= _sound_lines(name, found[name], files.NarrativeEvent, arrival)
    own = [line for line, event in events.items() if event.type in _ABOUT_ITSELF]
    own.sort(key=lambda line: events[line].timestamp.timestamp())
    arrival.files[files.NARRATIVE] = b"".join(files.as_line(events[line]) for line in own)
    arrival.report.append(
        f"Took: {len(own):,} of {len(events):,} narrative events; "
        "the others may tell of other people's chats."
    )
    for name in filter(found.__contains__, _INNER_LIFE):
        _sound_lines(name, found[name], _Entry, arrival)


def _sound_lines(
    name: str, log: bytes, kind: type[files.AnyModel], arrival: Arrival
) -> dict[bytes, files.AnyModel]:
    sound, torn = {}, 0
    for line in filter(bytes.strip, log.splitlines()):
        try:
            entry = files.parse(kind, line)
            sound[files.as_line(entry)] = entry
        except (ValueError, RecursionError):
            torn += 1
    if torn:
        arrival.report.append(f"Torn or unreadable lines in {name}: {torn:,}.")
    return sound
