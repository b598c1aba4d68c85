"""The soul as typed documents, on top of the vault."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar, cast

from services.soulstore import documents as files
from services.soulstore.documents import AnyModel, as_file
from services.soulstore.memory.index import Index
from services.soulstore.vault.vault import Unverified, Vault
from shared.clock import Clock
from shared.messages.soul import Character
from shared.profile import Profile
from shared.settings import Settings
from shared.soul_format.fingerprint import Fingerprint, hash_of
from shared.soul_format.layout import CORE
from shared.soul_format.seals import EMPTY_LOG, Seal, extended

T = TypeVar("T")
_EVENTS_SHOWN, _NOTABLE = 6, 3


class Soul:
    def __init__(self, vault: Vault, index: Index, clock: Clock) -> None:
        self.vault, self.index, self.clock = vault, index, clock
        self._read: dict[str, tuple[Seal | None, Any]] = {}

    def write(
        self,
        action: str,
        by: str,
        *,
        append: Mapping[str, bytes] | None = None,
        replace: Mapping[str, bytes | None] | None = None,
        settles: Iterable[str] = (),
    ) -> None:
        """A write to a core file brings the fingerprint up to date in the same commit."""
        replace = dict(replace or {})
        if not replace.keys().isdisjoint(CORE):
            replace |= self._stamped_vitals(replace)
        self.vault.commit(action, by, append=append or {}, replace=replace, settles=settles)
        self.index.catch_up(self.vault)

    def fingerprint(self) -> Fingerprint:
        """As the last verified write left it."""
        return Fingerprint.stored_in(self.vault.read(files.VITALS))

    def document(self, name: str, kind: type[AnyModel]) -> AnyModel:
        """A copy to change and write back. Raises `Unverified` rather than offer defaults."""
        return files.parse(kind, self.vault.read(name))

    def profile(self) -> Profile:
        return self.document(files.SETTINGS, Profile)

    def last_profile(self) -> Profile:
        """For reading, even while the file cannot be had."""
        return self.view(files.SETTINGS, lambda c: files.parse(Profile, c), Profile())

    def local_time(self, settings: Settings) -> datetime:
        """Now, in the owner's zone."""
        return self.clock.now().astimezone(self.last_profile().zone(settings))

    def change_profile(self, action: str, by: str, **changes: Any) -> None:
        before = self.profile()
        if (after := before.model_copy(update=changes)) != before:
            self.write(action, by, replace={files.SETTINGS: as_file(after)})

    def identity(self) -> files.Identity:
        return self.view(files.IDENTITY, lambda c: files.parse(files.Identity, c), files.Identity())

    def character(self) -> Character:
        identity = self.identity()
        vitals = self.view(files.VITALS, lambda c: files.parse(files.Vitals, c), files.Vitals())
        opening = self.view(files.GENESIS, lambda c: files.chapter_zero(files.text_of(c)), "")
        return Character(
            name=identity.name,
            chapter_zero=opening.removeprefix("# Chapter 0").strip(),
            values=tuple(identity.values),
            traits={name: trait.value for name, trait in identity.core_traits.items()},
            style=str(identity.preferences.get("communication_style") or ""),
            mood=vitals.mood,
            energy=vitals.energy_level,
        )

    def milestones(self) -> list[files.Milestone]:
        """For reading only."""
        return self.view(
            files.MILESTONES, lambda c: files.parse(files.Milestones, c).milestones, []
        )

    def narrative(self) -> list[files.NarrativeEvent]:
        """Oldest first. For reading only."""
        return self.view(files.NARRATIVE, _events, [])

    def notable_events(self) -> Iterator[files.NarrativeEvent]:
        """Newest first, so that a layer's budget cuts the oldest."""
        return (each for each in reversed(self.narrative()) if each.significance >= _NOTABLE)

    def recent_events(self) -> tuple[str, ...]:
        shown = islice(self.notable_events(), _EVENTS_SHOWN)
        return tuple(f"{event.timestamp:%Y-%m-%d} {event.summary}" for event in shown)

    def view(self, name: str, read: Callable[[bytes], T], otherwise: T) -> T:
        """For reading only: kept until the file changes, and `otherwise` if it cannot be had."""
        seal = self.vault.seals.get(name)
        if name not in self._read or self._read[name][0] != seal:
            with suppress(Unverified, ValueError):
                self._read[name] = seal, read(self.vault.read(name))
        view: T = self._read.get(name, (None, otherwise))[1]
        return view

    def log_view(self, name: str, add: Callable[[T, Iterable[bytes]], T], empty: T) -> T:
        """A `view` that reads only the new lines of a log that has grown."""
        seal = self.vault.seals.get(name, EMPTY_LOG)
        known, view = self._read.setdefault(name, (EMPTY_LOG, empty))
        if known != seal:
            with suppress(Unverified):
                new = list(self.vault.lines(name, known.size)) if known and known.size else []
                has_grown = known and extended(known, new) == seal
                view = add(view, new) if has_grown else add(empty, self.vault.lines(name))
                self._read[name] = seal, view
        return cast(T, view)

    def _stamped_vitals(self, replace: Mapping[str, bytes | None]) -> dict[str, bytes]:
        """Nothing while a core file is lost: the write that brings it back does the stamping."""
        if files.VITALS not in replace and not self.vault.has_verified(files.VITALS):
            return {}
        vitals = replace[files.VITALS] if files.VITALS in replace else self.vault.read(files.VITALS)
        written = {**replace, files.VITALS: vitals}
        hashes = {name: seal.hash for name, seal in self.vault.seals.items() if name not in written}
        hashes |= {n: hash_of(n, content) for n in CORE if (content := written.get(n)) is not None}
        if not vitals or not hashes.keys() >= set(CORE):
            return {}
        stamped = Fingerprint.of_hashes(hashes).put_into(vitals)
        return {} if stamped == vitals else {files.VITALS: stamped}


def _events(narrative: bytes) -> list[files.NarrativeEvent]:
    found = []
    for line in narrative.splitlines():
        with suppress(ValueError):
            found.append(files.parse(files.NarrativeEvent, line))
    return found
