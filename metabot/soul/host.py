"""The half of each command that runs as the operator."""

import argparse
import os
import sys
from collections.abc import Callable

from metabot.deployments import Deployment
from metabot.exporting import exported_to
from metabot.problem import Problem
from metabot.shell.host import follow_the_soul
from metabot.soul.editing import edit
from metabot.soul.link import OCCUPIED, Link, agrees
from metabot.soul.parcels import parcel_of
from metabot.soul.skills import add_skill

_OCCUPIED = "A soul with memories of its own lives there. Archive it, and replace it?"
_UNCHANGED = "a soul lives there, so nothing was changed; --replace archives and replaces it"


def run(deployment: Deployment, arguments: argparse.Namespace) -> int:
    return _COMMANDS[arguments.soul_command](Link(deployment), arguments)


def _export(link: Link, arguments: argparse.Namespace) -> int:
    path = arguments.path
    with exported_to(path, "soul.zip", replace=arguments.replace) as file:
        if status := link.run("export", stdout=file):
            sys.exit(status)  # which drops the draft
    print(f"Wrote {path} ({path.stat().st_size / 2**20:.1f} MB), from {link.deployment}.")
    return 0


def _import(link: Link, arguments: argparse.Namespace) -> int:
    with parcel_of(arguments.path) as parcel:

        def attempt(replace: bool) -> int:
            os.lseek(parcel.fileno(), 0, os.SEEK_SET)
            return link.run("import", stdin=parcel, me=arguments.me, replace=replace)

        print(f"Importing into {link.deployment}.", flush=True)
        if (status := attempt(arguments.replace)) == OCCUPIED:
            if not agrees(_OCCUPIED):
                raise Problem(_UNCHANGED)
            status = attempt(replace=True)
        if status == 0:
            follow_the_soul(link.deployment, arguments.path, parcel)
    return status


def _import_chat(link: Link, arguments: argparse.Namespace) -> int:
    with arguments.path.open("rb") as file:
        return link.run("import-chat", stdin=file, name=arguments.path.name, me=arguments.me)


_COMMANDS: dict[str, Callable[[Link, argparse.Namespace], int]] = {
    "verify": lambda link, _: link.run("verify"),
    "edit": lambda link, arguments: edit(link, arguments.name),
    "export": _export,
    "import": _import,
    "import-chat": _import_chat,
    "add-skill": lambda link, given: add_skill(link, given.path, replace=given.replace),
    "search": lambda link, arguments: link.run("search", text=" ".join(arguments.words)),
}
