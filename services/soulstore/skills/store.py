"""Skills in the soul, each in `skills/NAME/`."""

import os
import re
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from services.soulstore.integrity.disputes import whereabouts
from services.soulstore.integrity.set_aside import set_aside
from services.soulstore.skills.package import Card, Package, card_of, skill_described_by, slug
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import copy_of
from shared.messages.skills import INSTRUCTIONS, NO_SUCH_SKILL, Added
from shared.messages.soul import Done
from shared.soul_format.layout import SKILLS, names_in
from shared.soul_format.seals import seal_of

MOST_SKILLS, MOST_FILES, MOST_BYTES = 200, 1000, 30 * 2**20  # of all skills together

# The soul takes a name with a leading dot for its own, and one that ends in .jsonl for a log.
_RESERVED_DOT = re.compile(r"(?<![^/])\.|\.(?=jsonl$)")


def names(soul: Soul) -> list[str]:
    return sorted(filter(None, map(skill_described_by, soul.vault.seals)))


def cards(soul: Soul) -> tuple[Card, ...]:
    def description(name: str) -> str:
        return soul.view(_place(name, INSTRUCTIONS), lambda text: card_of(text).description, "")

    return tuple(Card(name, description(name)) for name in names(soul))


def find(soul: Soul, asked: str) -> str | None:
    known = names(soul)
    return next((name for name in (asked, slug(asked)) if name in known), None)


def places(soul: Soul, name: str) -> dict[str, str]:
    """Where the soul keeps each file of a skill, by the skill's own name for it."""
    folder = f"{SKILLS}/{name}/"
    inside = sorted(place for place in soul.vault.seals if place.startswith(folder))
    return {unquote(place.removeprefix(folder)): place for place in inside}


def files_of(soul: Soul, name: str) -> dict[str, bytes]:
    return {path: soul.vault.read(place) for path, place in places(soul, name).items()}


def obstacle(soul: Soul, package: Package, *, replace: bool) -> Added | None:
    name, seals = package.name, soul.vault.seals
    new, dropped = _contents(package), _dropped(soul, package)
    sizes = {p: s.size for p, s in seals.items() if p.startswith(f"{SKILLS}/") and p not in dropped}
    sizes |= {place: len(content) for place, content in new.items()}
    skills = sum(bool(skill_described_by(place)) for place in sizes)
    if skills > MOST_SKILLS or len(sizes) > MOST_FILES or sum(sizes.values()) > MOST_BYTES:
        limits = f"{MOST_SKILLS} skills, with {MOST_FILES:,} files and {MOST_BYTES // 2**20} MB"
        return Added(refusal=f"there is room for {limits} in all; remove one first")
    differs = dropped or any(seals.get(p) != seal_of(p, content) for p, content in new.items())
    if differs and not replace and name in names(soul):
        return Added(name=name, occupied=True)
    return None


def add(soul: Soul, package: Package, *, replace: bool) -> Added:
    if stopped := obstacle(soul, package, replace=replace):
        return stopped
    name = package.name
    kept = _rewrite(soul, name, "add skill", _contents(package), _dropped(soul, package))
    count = len(places(soul, name))
    report = f"Saved the skill {name} ({count} file{'s' * (count != 1)}).{whereabouts(kept)}"
    return Added(name=name, report=report)


def remove(soul: Soul, asked: str) -> Done:
    if not (name := find(soul, asked)):
        return Done(refusal=NO_SUCH_SKILL)
    _rewrite(soul, name, "remove skill", {}, set(places(soul, name).values()))
    return Done()


def _place(name: str, path: str) -> str:
    return f"{SKILLS}/{name}/{_RESERVED_DOT.sub('%2E', path.replace('%', '%25'))}"


def _contents(package: Package) -> dict[str, bytes]:
    return {_place(package.name, path): content for path, content in package.files.items()}


def _dropped(soul: Soul, package: Package) -> set[str]:
    before = places(soul, package.name).values() if package.is_whole else ()
    return set(before) - _contents(package).keys()


def _rewrite(
    soul: Soul, name: str, action: str, new: Mapping[str, bytes], dropped: Set[str]
) -> str | None:
    """Returns the folder that keeps what had been put there by hand."""
    vault, folder = soul.vault, f"{SKILLS}/{name}"
    found = {*filter(str.isprintable, names_in(vault.root)), *vault.ledger.disputes}
    here = {p for p in found if p.startswith(f"{folder}/") or p in (SKILLS, folder)}
    gone = dropped | (here - vault.seals.keys() - new.keys()) | (here & {SKILLS, folder})
    touched = gone | (here & new.keys())
    vault.check(touched)
    kept = set_aside(soul, touched & vault.ledger.disputes.keys())
    if in_the_way := _clashing(gone, new):
        soul.write(action, "owner", replace=dict.fromkeys(in_the_way), settles=in_the_way)
    _prune(soul, folder)
    for place in new:  # a write that counts must be able to finish
        if (vault.root / place).is_dir():
            raise ValueError(f"the folder {place} in the soul is in the way")
    changes = {**dict.fromkeys(gone - in_the_way), **new}
    soul.write(action, "owner", replace=changes, settles=changes)
    _prune(soul, folder)
    return kept


def _clashing(old: Iterable[str], new: Iterable[str]) -> set[str]:
    """One write cannot swap a file and a folder, nor on a Mac change the case of a name."""
    files = {PurePosixPath(place.lower()) for place in new}
    taken = files | {folder for file in files for folder in file.parents}
    paths = {place: PurePosixPath(place.lower()) for place in old}
    return {p for p, path in paths.items() if path in taken or not files.isdisjoint(path.parents)}


def _prune(soul: Soul, folder: str) -> None:
    for top in (folder, copy_of(folder)):
        for each, _, _ in os.walk(soul.vault.root / top, topdown=False):
            with suppress(OSError):  # not empty
                Path(each).rmdir()
