"""The half of each command that runs as the operator."""

import argparse
import hashlib
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from zipfile import is_zipfile

from metabot.deployments.base import Deployment, File
from metabot.exporting import exported_to
from metabot.problem import Problem
from metabot.shell import NO_HISTORY
from metabot.soul.parcels import parcel_of
from services.soulstore.backups.parcel import Parcel
from services.soulstore.backups.shell import MOST_HISTORY_BYTES, Shell, shell_in
from shared.files import read_plain, replace_file
from shared.streams import Service

_SIGNATURES = (b"# v2 git bundle\n", b"# v3 git bundle\n")
_CHECKSUM_BYTES = 20


def run(deployment: Deployment, arguments: argparse.Namespace) -> int:
    if arguments.shell_command == "export":
        _export(deployment, arguments.path, replace=arguments.replace)
    else:
        _import(deployment, arguments.path)
    return 0


def follow_the_soul(deployment: Deployment, path: Path, archive: IO[bytes]) -> None:
    """After `soul import`. Code that this bot evolved itself is never replaced unasked."""
    shell = _in_archive(archive)
    _put_back(deployment, shell.storage)
    if not (shell.history or shell.plugins):
        return
    if _inside(deployment, "exists"):
        print("This bot keeps its own evolved code and plugins. To take the archive's, run:")
        print(f"metabot shell import {shlex.quote(str(path))}")
    else:
        _bring(deployment, shell)


def _export(deployment: Deployment, path: Path, *, replace: bool) -> None:
    with exported_to(path, "shell.bundle", replace=replace) as file:
        if not _inside(deployment, "export", stdout=file):
            raise Problem(f"{deployment} has no history yet; its first evolution starts one")
    print(f"Wrote {path}. To read it: git clone --branch main {shlex.quote(str(path))} my-shell")


def _import(deployment: Deployment, path: Path) -> None:
    with parcel_of(path) as file:
        if file.read(len(_SIGNATURES[0])) in _SIGNATURES:
            shell = Shell(read_plain(path.resolve(), MOST_HISTORY_BYTES))
        elif is_zipfile(file):
            shell = _in_archive(file)
        else:
            raise Problem(f"{path} is neither a git bundle nor a whole zip archive")
    if not shell.members():
        raise Problem(f"{path} holds neither a history nor plugins")
    _put_back(deployment, shell.storage)
    _bring(deployment, shell)


def _in_archive(file: IO[bytes]) -> Shell:
    try:
        return shell_in(Parcel(file, lambda *_: None))
    except ValueError as error:
        raise Problem(f"no history or plugin was taken: {error}") from None


def _bring(deployment: Deployment, shell: Shell) -> None:
    if shell.history:
        _hand_over(deployment, shell.history)
    for name, content in shell.plugins.items():
        print(_place(deployment.plugins / name, content))


def _hand_over(deployment: Deployment, bundle: bytes) -> None:
    """Evolver checks the rest. A torn copy is best named while the operator is here."""
    pack = bundle.partition(b"\n\n")[2]
    if hashlib.sha1(pack[:-_CHECKSUM_BYTES]).digest() != pack[-_CHECKSUM_BYTES:]:
        raise Problem("that history is cut short or damaged, so it was not taken; copy it again")
    _send(deployment, Service.EVOLVER, "import", bundle)
    print(f"Handed the history to {deployment}, which checks it once it runs, and tells you.")


def _put_back(deployment: Deployment, storage: bytes | None) -> None:
    if storage:
        _send(deployment, Service.SANDBOX, "put-back", storage)


def _send(deployment: Deployment, service: Service, command: str, content: bytes) -> None:
    with TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        if status := deployment.run(service, "shell", command, stdin=file):
            sys.exit(status)


def _place(path: Path, content: bytes) -> str:
    if os.path.lexists(path):
        with suppress(OSError):
            if read_plain(path, len(content)) == content:
                return f"{path} is there already."
        return f"Kept your {path}, which differs from the archive's."
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, content)
    path.chmod(0o644)  # in Compose, other users read it
    return f"Added {path}."


def _inside(deployment: Deployment, command: str, stdout: File = None) -> bool:
    """False if there is no history. Any other failure has said why itself."""
    status = deployment.run(Service.EVOLVER, "shell", command, stdout=stdout)
    if status not in (0, NO_HISTORY):
        sys.exit(status)
    return status == 0
