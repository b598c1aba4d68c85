"""The half of each command that runs with evolver's rights, or for storage the sandbox's."""

import sys

from metabot.problem import Problem
from metabot.shell import NO_HISTORY
from services.soulstore.backups.plugin_storage import put_back
from shared.files import replace_file
from shared.home import Home


def run(home: Home, command: str) -> int:
    commands = {"exists": _exists, "export": _export, "import": _import, "put-back": _put_back}
    return commands[command](home)


def _exists(home: Home) -> int:
    return 0 if home.incoming_history.exists() or home.history.exists() else NO_HISTORY


def _export(home: Home) -> int:
    if not home.history.exists():
        return NO_HISTORY
    sys.stdout.buffer.write(home.history.read_bytes())
    return 0


def _import(home: Home) -> int:
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    home.evolver.mkdir(mode=0o750, exist_ok=True)
    replace_file(home.incoming_history, sys.stdin.buffer.read())
    return 0


def _put_back(home: Home) -> int:
    for folder in (home.root, home.sandbox):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        added, kept = put_back(home.plugin_storage, sys.stdin.buffer.read())
    except ValueError as error:
        raise Problem(str(error)) from None
    print(f"The plugins' storage: {added} restored, {kept} left as this bot has it.")
    return 0
