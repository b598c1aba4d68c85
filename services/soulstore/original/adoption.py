"""Sorts the original's files into what this bot lives by, what it only keeps and what it skips."""

from collections import Counter
from datetime import datetime
from pathlib import PurePosixPath

from services.soulstore import documents as files
from services.soulstore.backups.parcel import Arrival, Parcel
from services.soulstore.original import core, narrative, people
from shared.soul_format.layout import CORE

# No prompt and no search reads this folder: the original drew on everybody's chats at once.
KEPT = "original"


def adopt(parcel: Parcel, owner: people.Owner, now: datetime) -> Arrival:
    found, skipped = {}, Counter[str]()
    for name in parcel.names:
        if reason := _reason_to_skip(PurePosixPath(name)):
            skipped[reason] += 1
        elif name != people.USERS:  # a second copy of the facts would be out of /forget's reach
            found[name] = parcel.read(name) or b""
    arrival = Arrival({}, ["This is a soul of the original bot."])
    core.take(found, arrival)
    narrative.take(found, arrival)
    people.take(parcel, owner, now, arrival)
    _keep(found, arrival)
    arrival.report += [f"Skipped: {reason} ({count})." for reason, count in skipped.items()]
    arrival.report.append(f"Chapter 0 of {files.GENESIS} is not sealed here; /genesis seals it.")
    return arrival


def _reason_to_skip(path: PurePosixPath) -> str | None:
    if any(part.startswith(".") for part in path.parts):
        return "hidden and temporary files"
    if path.parts[0] == "checkpoints":
        return "files of old checkpoints"
    return None


def _keep(found: dict[str, bytes], arrival: Arrival) -> None:
    kept = [name for name in found if name not in CORE or arrival.files.get(name) != found[name]]
    arrival.files |= {f"{KEPT}/{name}": found[name] for name in kept}
    tops = dict.fromkeys("".join(name.partition("/")[:2]) for name in kept)
    if tops:
        arrival.report.append(f"Kept unchanged in {KEPT}/, and never recalled: {', '.join(tops)}.")
