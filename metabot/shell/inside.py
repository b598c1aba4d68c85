"""The half of each command that runs with evolver's rights."""

import sys

from metabot.shell import NO_HISTORY
from shared.files import replace_file
from shared.home import Home


def run(home: Home, command: str) -> int:
    return {"exists": _exists, "export": _export, "import": _import}[command](home)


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
