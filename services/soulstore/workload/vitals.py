"""Writes down each heartbeat, and what it does to energy, confidence and mood."""

from services.soulstore import documents as files
from services.soulstore.reflection import track_record
from services.soulstore.soul import Soul
from shared.messages.guardian import RecordHeartbeat, SetMood
from shared.soul_format.layout import VITALS
from shared.soul_format.workload import log_of


def record_heartbeat(soul: Soul, beat: RecordHeartbeat) -> None:
    log, line = log_of(beat.day), files.as_line(beat.sample)
    if soul.vault.read(log).endswith(line):
        return  # delivered twice
    vitals = soul.document(VITALS, files.Vitals)
    changed = _changed(
        soul,
        energy_level=_level(vitals.energy_level + beat.energy_change),
        confidence_level=_level(track_record.confidence(soul) or vitals.confidence_level),
    )
    soul.write("heartbeat", "guardian", append={log: line}, replace=changed)


def set_mood(soul: Soul, command: SetMood) -> None:
    if changed := _changed(soul, mood=command.mood, mood_reason=command.reason):
        soul.write("mood", "guardian", replace=changed)


def _changed(soul: Soul, **values: object) -> dict[str, bytes | None]:
    before = soul.document(VITALS, files.Vitals)
    if (after := before.model_copy(update=values)) == before:
        return {}
    after.last_updated = soul.clock.now()
    return {VITALS: files.as_file(after)}


def _level(value: float) -> float:
    """Never quite empty: a tired bot still has to sound like itself."""
    return round(min(max(value, 0.1), 1), 4)
