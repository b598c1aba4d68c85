"""Copies of the four core files. They are in the ledger like any other file of the soul."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel, Field

from services.soulstore import documents as files
from services.soulstore.integrity import genesis
from services.soulstore.integrity.set_aside import set_aside
from services.soulstore.integrity.validity import problem_with
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import Unverified
from shared.messages.integrity import Snapshot
from shared.soul_format.fingerprint import Fingerprint, key_of
from shared.soul_format.layout import CORE
from shared.soul_format.seals import Seal, seal_of

KEPT = 5
FOLDER, MANIFEST = "checkpoints", "manifest.json"
_TIME, _TIME_LENGTH = "%Y-%m-%dT%H-%M-%S", 19  # an imported id may go on with milliseconds


class Refused(Exception):
    """With the reason, in words for the owner."""


class Manifest(BaseModel, populate_by_name=True, serialize_by_alias=True):
    id: str
    created_at: datetime = Field(alias="createdAt")
    trigger: str
    fingerprint: Fingerprint
    files: dict[str, Seal]


def is_part(name: str) -> bool:
    return name.startswith(f"{FOLDER}/")


def take(soul: Soul, trigger: str) -> str | None:
    """Its id; None if only vitals have moved since the newest. Raises `Unverified`."""
    present = _present(soul)
    with suppress(IndexError, Refused):
        newest = _contents(soul, _ids(soul)[-1])
        if all(newest[name] == present[name] for name in CORE if name != files.VITALS):
            return None
    new_id, changes = _addition(soul, present, trigger)
    soul.write("snapshot", "soulstore", replace=changes, settles=_lost(soul, changes))
    return new_id


def listed(soul: Soul) -> tuple[Snapshot, ...]:
    """Those that can be restored, newest first."""
    found = []
    for each in reversed(_ids(soul)):
        with suppress(Refused):
            name = files.parse(files.Identity, _contents(soul, each)[files.IDENTITY]).name
            made = _manifest(soul, each)
            found.append(Snapshot(id=each, at=made.created_at, trigger=made.trigger, name=name))
    return tuple(found)


def restore(soul: Soul, snapshot: str) -> tuple[str | None, str | None]:
    """Returns the snapshot that undoes this, and the folder that keeps any disputed files."""
    wanted = _contents(soul, snapshot)
    wanted[files.GENESIS] = genesis.under_seal(soul, wanted[files.GENESIS])
    soul.vault.check(CORE)
    disputed = [name for name in CORE if name in soul.vault.ledger.disputes]
    undo, changes = None, dict[str, bytes | None]()
    with suppress(Unverified):  # then a restore is the cure, and there is nothing to go back to
        present = _present(soul)
        if not disputed and Fingerprint.of(present) == Fingerprint.of(wanted):
            raise Refused("I am already as that snapshot has me")
        undo, changes = _addition(soul, present, "before a restore")
    kept, settles = set_aside(soul, disputed), [*CORE, *_lost(soul, changes)]
    soul.write("restore snapshot", "owner", replace={**changes, **wanted}, settles=settles)
    return undo, kept


def _present(soul: Soul) -> dict[str, bytes]:
    return {name: soul.vault.read(name) for name in CORE}


def _ids(soul: Soul) -> list[str]:
    """Oldest first."""
    return sorted({name.split("/")[1] for name in soul.vault.seals if is_part(name)})


def _manifest(soul: Soul, snapshot: str) -> Manifest:
    return files.parse(Manifest, soul.vault.read(f"{FOLDER}/{snapshot}/{MANIFEST}"))


def _contents(soul: Soul, snapshot: str) -> dict[str, bytes]:
    """As the ledger has them: a forger can rewrite a manifest too."""
    if snapshot not in _ids(soul):
        raise Refused("I have no such snapshot; /snapshots lists the ones that I keep")
    with suppress(Unverified, ValueError):
        contents = {name: soul.vault.read(f"{FOLDER}/{snapshot}/{name}") for name in CORE}
        unreadable = any(problem_with(name, content) for name, content in contents.items())
        if not unreadable and _manifest(soul, snapshot).files == _seals(contents):
            return contents
    raise Refused("That snapshot is damaged")


def _seals(contents: Mapping[str, bytes]) -> dict[str, Seal]:
    return {key_of(name): seal_of(name, content) for name, content in contents.items()}


def _addition(
    soul: Soul, contents: Mapping[str, bytes], trigger: str
) -> tuple[str, dict[str, bytes | None]]:
    """A new snapshot's id, and the changes that add it and drop the oldest."""
    now, ids = soul.clock.now(), _ids(soul)
    new_id = _id_after(ids, now)
    manifest = Manifest(
        id=new_id,
        created_at=now,
        trigger=trigger,
        fingerprint=Fingerprint.of(contents),
        files=_seals(contents),
    )
    parts = {**contents, MANIFEST: files.as_file(manifest)}
    oldest = ids[: 1 - KEPT]
    dropped = [name for name in soul.vault.seals if is_part(name) and name.split("/")[1] in oldest]
    added = {f"{FOLDER}/{new_id}/{name}": content for name, content in parts.items()}
    return new_id, {**dict.fromkeys(dropped), **added}


def _id_after(ids: list[str], now: datetime) -> str:
    """Ids keep their order, within one second and when the clock is set back."""
    for earlier in ids:
        with suppress(ValueError):
            taken = datetime.strptime(earlier[:_TIME_LENGTH], _TIME).replace(tzinfo=UTC)
            now = max(now, taken + timedelta(seconds=1))
    return now.strftime(_TIME)


def _lost(soul: Soul, changes: Mapping[str, bytes | None]) -> list[str]:
    """An old snapshot that is beyond repair must not keep a new one from being taken."""
    return [name for name in changes if not soul.vault.has_verified(name)]
