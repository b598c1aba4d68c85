"""The four core files. They are taken byte for byte, unless this bot could not read them so."""

import json
from contextlib import suppress
from typing import Any

from services.soulstore import documents as files
from services.soulstore.backups.parcel import Arrival
from services.soulstore.integrity.validity import problem_with
from shared.soul_format.fingerprint import Fingerprint
from shared.soul_format.layout import CORE

# The original's later rule leaves these out of the fingerprint, besides the fingerprint itself.
_PASSING = {
    *("identity_health_status", "identity_health_checked_at", "last_updated", "energy_level"),
    *("confidence_level", "mood", "mood_reason", "curiosity_focus"),
}
_PERCENTAGES = {"energy": "energy_level", "confidence": "confidence_level"}  # as its setup wrote


def take(found: dict[str, bytes], arrival: Arrival) -> None:
    for name in CORE:
        if name in found:
            arrival.files[name] = _readable(name, found[name])
        elif name in (files.GENESIS, files.IDENTITY):
            raise ValueError(f"that soul has no {name}")
        else:
            arrival.report.append(f"Missing: {name}, so it starts afresh.")
    arrival.report.append(f"Took: {', '.join(arrival.files)}.")
    if all(name in found for name in CORE):
        arrival.report.append(_about_fingerprint(found))
    if files.text_of(found[files.GENESIS]).startswith("---"):
        arrival.report.append(
            f"Chapter 0 ends at the first ---, so it is only the front matter of {files.GENESIS}; "
            f"mend that with `metabot soul edit {files.GENESIS}`."
        )


def _readable(name: str, content: bytes) -> bytes:
    if name in (files.IDENTITY, files.VITALS) and (fields := _fields(content)):
        mended = {key: value for key, value in fields.items() if not _lacks(name, key, value)}
        if name == files.VITALS:
            mended = _levels(mended) | mended
        if mended != fields:
            content = json.dumps(mended, indent=2, ensure_ascii=False).encode() + b"\n"
    if problem := problem_with(name, content):
        raise ValueError(problem)
    return content


def _lacks(name: str, key: str, value: Any) -> bool:
    """A null where this bot has a default instead."""
    known = (files.Vitals if name == files.VITALS else files.Identity).model_fields
    return value is None and key in known and known[key].default is not None


def _levels(vitals: dict[str, Any]) -> dict[str, float]:
    return {
        level: min(max(vitals[percentage] / 100, 0), 1)
        for percentage, level in _PERCENTAGES.items()
        if isinstance(vitals.get(percentage), int | float)
    }


def _about_fingerprint(found: dict[str, bytes]) -> str:
    stored = Fingerprint.stored_in(found[files.VITALS])
    if not stored.hash:
        return "Its vitals held no fingerprint."
    lasting = {k: v for k, v in _fields(found[files.VITALS]).items() if k not in _PASSING}
    rules = {
        "ten": Fingerprint.of(found | {files.VITALS: json.dumps(lasting).encode()}),
        "two": Fingerprint.of(found),
    }
    for left_out, fingerprint in rules.items():
        if fingerprint.hash == stored.hash:
            return f"Its fingerprint matches, by the rule that leaves out {left_out} vitals fields."
    changed = min((each.changed_since(stored) for each in rules.values()), key=len)
    return (
        f"Its fingerprint matches by neither rule; changed since: {', '.join(changed)}. "
        "That is usual if the bot changed after its last check."
    )


def _fields(content: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):  # `problem_with` says what is wrong
        if isinstance(fields := json.loads(content), dict):
            return fields
    return {}
