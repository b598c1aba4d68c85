"""The half of each command that runs with soulstore's rights, taking turns at the soul's lock."""

import hashlib
import io
import json
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from metabot.config import Config
from metabot.problem import Problem
from metabot.soul.link import OCCUPIED, UNFIT
from metabot.soul.progress import progress_bar
from services.soulstore.backups import importing, packing, unpacking
from services.soulstore.backups.parcel import Arrival, Parcel
from services.soulstore.backups.shell import shell_of
from services.soulstore.custody import Custody
from services.soulstore.integrity import validity
from services.soulstore.integrity.verify import verify
from services.soulstore.memory.chat_export import import_chat
from services.soulstore.original.adoption import adopt
from services.soulstore.original.people import Owner
from services.soulstore.skills import package, store
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import Unverified
from shared.clock import Clock
from shared.messages.base import OWNER
from shared.runtime import CannotStart

_SEARCH_CHARACTERS = 3000


def run(config: Config, command: str, columns: str, options: str) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a plain locale must not fail a finished import
    config.home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with closing(Custody(config.home.soul, Clock())) as custody:
            inside = _Inside(config, custody, int(columns))
            return _COMMANDS[command](inside, **json.loads(options))
    except (ValueError, CannotStart, sqlite3.OperationalError) as error:
        raise Problem(str(error)) from None
    except Unverified as name:
        raise Problem(f"there is no sound copy of {name}; see `metabot soul verify`") from None


@dataclass(frozen=True)
class _Inside:
    config: Config
    custody: Custody
    columns: int

    def verify(self) -> int:
        with self.custody.held() as soul:
            report = verify(soul)
        print(report)
        return int(not report.ok)

    def read(self, name: str) -> int:
        if name not in validity.EDITABLE:
            raise Problem(f"{name} cannot be edited; these can: {', '.join(validity.EDITABLE)}")
        with self.custody.held() as soul:
            content = _editable(soul, name)
        sys.stdout.buffer.write(content)
        return 0

    def write(self, name: str, basis: str) -> int:
        content = sys.stdin.buffer.read()
        with self.custody.held() as soul:
            if hashlib.sha256(_editable(soul, name)).hexdigest() != basis:
                raise Problem(f"{name} changed while you were editing it; edit it afresh")
            if objection := validity.objection(soul, name, content):
                print(f"metabot: {objection}", file=sys.stderr)
                return UNFIT
            validity.owner_edit(soul, name, content)
        print(f"Saved {name}.")
        return 0

    def export(self) -> int:
        with self.custody.held() as soul:
            surveyed = packing.survey(soul)
        shell = shell_of(self.config.home)
        packing.pack(surveyed, sys.stdout.buffer, shell)
        for what in shell.left_out:
            print(f"Left out: {what}.", file=sys.stderr)
        for name in surveyed.manifest.missing:
            print(f"There is no sound copy of {name}, so it is left out.", file=sys.stderr)
        return 0

    def import_soul(self, me: int | None, replace: bool) -> int:
        home = self.config.home
        arrival = self._arrival(me)
        try:
            with progress_bar("Writing and indexing", self.columns), self.custody.held() as soul:
                replaced = importing.move_in(soul, arrival, home.backups, replace=replace)
                name, fingerprint = soul.identity().name, soul.fingerprint().hash
        except importing.Occupied:
            return OCCUPIED
        report = [*arrival.report, f"Imported {name or 'the soul'}: {len(arrival.files):,} files."]
        if replaced.archive:
            report.append(f"The soul that lived here is in {home.on_host(replaced.archive)}")
        if replaced.set_aside:
            report.append(f"What was changed in it from outside is in soul/{replaced.set_aside}")
        _show(*report, f"Fingerprint: {fingerprint}")
        return 0

    def import_chat(self, name: str, me: str) -> int:
        with self.custody.held() as soul:
            zone = importing.present_profile(soul).zone(self.config.settings)
        with self._received(name) as path, progress_bar("Importing", self.columns) as progress:
            report = import_chat(self.custody, path, me, progress, zone)
        print(report)
        return 0

    def add_skill(self, replace: bool) -> int:
        brought = package.unpack(sys.stdin.buffer.read())
        with self.custody.held() as soul:
            added = store.add(soul, brought, replace=replace)
        if added.refusal:
            raise Problem(added.refusal)
        if added.occupied:
            return OCCUPIED
        _show(added.report)
        return 0

    def search(self, text: str) -> int:
        with self.custody.held() as soul:
            zone = importing.present_profile(soul).zone(self.config.settings)
            now = soul.clock.now().astimezone(zone)
            passages = soul.index.recall(OWNER, text, now, _SEARCH_CHARACTERS)
            bot = soul.identity().name or "the bot"
        for passage in passages:
            speaker = bot if passage.speaker is None else passage.speaker or "you"
            _show(f"{passage.at.astimezone(zone):%Y-%m-%d %H:%M} {speaker}: {passage.text}")
        if not passages:
            print("Nothing in your conversations matches.")
        return 0

    def _arrival(self, me: int | None) -> Arrival:
        with self.custody.held() as soul:
            owner = Owner(importing.present_profile(soul).owner(self.config.settings), me)
        with (
            self._received("soul.zip") as path,
            path.open("rb") as file,
            progress_bar("Checking", self.columns) as progress,
        ):
            parcel = Parcel(file, progress)
            if unpacking.is_metabots(parcel):
                return unpacking.unpack(parcel)
            return adopt(parcel, owner, soul.clock.now())

    @contextmanager
    def _received(self, name: str) -> Iterator[Path]:
        """Standard input, as a file. In Compose only the soul's disk has room for it."""
        with TemporaryDirectory(dir=self.config.home.soul, prefix=".tmp-import-") as folder:
            with (path := Path(folder, name)).open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
            yield path


def _editable(soul: Soul, name: str) -> bytes:
    """With no sound copy left, an edit is how the owner mends what is there."""
    if soul.vault.has_verified(name):
        return soul.vault.read(name)
    path = soul.vault.root / name
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def _show(*lines: str) -> None:
    """What others wrote must not drive the terminal."""
    for line in lines:
        print("".join(each if each.isprintable() else " " for each in line))


_COMMANDS: dict[str, Callable[..., int]] = {
    "verify": _Inside.verify,
    "read": _Inside.read,
    "write": _Inside.write,
    "export": _Inside.export,
    "import": _Inside.import_soul,
    "import-chat": _Inside.import_chat,
    "add-skill": _Inside.add_skill,
    "search": _Inside.search,
}
