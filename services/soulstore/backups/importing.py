"""Puts another soul in this one's place, as one forward entry in the ledger."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from services.soulstore import documents as files
from services.soulstore.backups import archives
from services.soulstore.backups.life import is_newborn
from services.soulstore.backups.packing import survey
from services.soulstore.backups.parcel import Arrival
from services.soulstore.birth import first_files
from services.soulstore.integrity.set_aside import set_aside
from services.soulstore.integrity.validity import problem_with
from services.soulstore.reminders.book import REMINDERS, caught_up
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import Unverified
from shared.profile import Profile
from shared.soul_format.layout import names_in
from shared.soul_format.seals import is_log, seal_of


class Occupied(Exception):
    """A soul lives here, and the owner has not said to replace it."""


@dataclass(frozen=True)
class Replaced:
    archive: Path | None  # of the soul that lived here
    set_aside: str | None  # what had been changed in it from outside


def present_profile(soul: Soul) -> Profile:
    """An import is also the cure for settings that are lost."""
    with suppress(Unverified, ValueError):
        return soul.profile()
    return Profile()


def move_in(soul: Soul, arrival: Arrival, backups: Path, *, replace: bool) -> Replaced:
    vault = soul.vault
    contents = _completed(soul, arrival.files)
    _check_room(vault.root, contents)
    is_living = not is_newborn(soul)
    if is_living and not replace:
        raise Occupied
    archive = archives.add(backups, survey(soul), "replaced") if is_living else None
    vault.check({*vault.seals, *filter(str.isprintable, names_in(vault.root))})
    aside = set_aside(soul, vault.ledger.disputes)
    doubtful = {*vault.ledger.disputes, *(n for n in vault.seals if not vault.has_verified(n))}
    changes: dict[str, bytes | None] = dict.fromkeys({*vault.seals, *doubtful} - contents.keys())
    for name, content in contents.items():
        if name in doubtful or vault.seals.get(name) != seal_of(name, content):
            changes[name] = content
    soul.write("import", "owner", replace=changes, settles=doubtful)
    return Replaced(archive, aside)


def _completed(soul: Soul, brought: dict[str, bytes]) -> dict[str, bytes]:
    """Whoever paired with the bot here stays its owner."""
    for name, content in brought.items():
        if not is_log(name) and (problem := problem_with(name, content)):
            raise ValueError(problem)
    here = present_profile(soul)
    contents = first_files(soul.clock.now()) | {files.SETTINGS: files.as_file(here)} | brought
    profile = files.parse(Profile, contents[files.SETTINGS])
    if here.owner_id not in (None, profile.owner_id):
        paired = profile.model_copy(update={"owner_id": here.owner_id})
        contents[files.SETTINGS] = files.as_file(paired)
    if REMINDERS in contents:
        contents[REMINDERS] = caught_up(soul, contents[REMINDERS])
    return contents


def _check_room(root: Path, contents: dict[str, bytes]) -> None:
    """A write that counts must be able to finish, and no file can take a folder's place."""
    folders = {str(folder) for name in contents for folder in PurePosixPath(name).parents}
    for name in sorted({*contents, *folders}):
        as_file = name in contents or (root / name).is_file()
        if as_file and (name in folders or (root / name).is_dir()):
            raise ValueError(f"{name} would be both a file and a folder")
