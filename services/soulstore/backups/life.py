"""Tells one soul from another, and a newborn from one that has something to lose."""

import hashlib
from contextlib import suppress

from services.soulstore import documents as files
from services.soulstore.backups.manifest import CHECKPOINTS
from services.soulstore.birth import first_files
from services.soulstore.duties.roster import ROSTER
from services.soulstore.memory.records import (
    RECORD,
    ExchangeRecord,
    ThreadRecord,
    is_conversation_log,
)
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import Unverified
from services.soulstore.workload.days import is_workload

_CHANGES_UNATTENDED = {"last_updated", "workload_summary", "workload_history"}


def lineage(soul: Soul) -> str:
    """A short mark of when the soul first woke. It travels with an export."""
    born = "".join(first.timestamp.isoformat() for first in soul.milestones()[:1])
    return hashlib.sha256(born.encode()).hexdigest()[:6]


def is_newborn(soul: Soul) -> bool:
    """Nobody has talked to it or shaped it. Pairing, settings, notices and vitals do not count."""
    with suppress(Unverified, ValueError):  # a damaged soul may hold anything
        vault, first = soul.vault, first_files(soul.clock.now())
        return (
            not vault.ledger.disputes
            and vault.read(files.GENESIS) == first[files.GENESIS]
            and _nature(vault.read(files.IDENTITY)) == _nature(first[files.IDENTITY])
            and [each.type for each in soul.narrative()] in ([], ["boot"])
            and [each.type for each in soul.milestones()] == ["first_boot"]
            and all(name in first or _holds_no_talk(soul, name) for name in vault.seals)
        )
    return False


def _nature(identity: bytes) -> dict[str, object]:
    return files.parse(files.Identity, identity).model_dump(exclude=_CHANGES_UNATTENDED)


def _holds_no_talk(soul: Soul, name: str) -> bool:
    if not is_conversation_log(name):
        return name.startswith(CHECKPOINTS) or name == ROSTER or is_workload(name)
    return all(
        isinstance(record, ThreadRecord) or (isinstance(record, ExchangeRecord) and not record.said)
        for record in map(RECORD.validate_json, soul.vault.lines(name))
    )
