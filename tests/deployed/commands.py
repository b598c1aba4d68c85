"""Runs commands as an operator would, in a folder and an environment that the test chose."""

import asyncio
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
METABOT = (sys.executable, "-P", "-m", "metabot")
OWNER = 1001
NOWHERE = "http://127.0.0.1:1"


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str


def bare_environment():
    """Enough to find Redis and Docker, and none of the developer's own settings."""
    kept = ("PATH", "HOME", "DOCKER_", "XDG_RUNTIME_DIR")
    found = {name: value for name, value in os.environ.items() if name.startswith(kept)}
    return found | {"PYTHONPATH": str(CHECKOUT)}


def run(command, folder, environment, typed=""):
    done = subprocess.run(
        command, cwd=folder, env=environment, input=typed, capture_output=True, text=True
    )
    return Result(done.returncode, done.stdout, done.stderr)


class Operator:
    """Someone at a shell in `folder`. `environment` may be changed between commands."""

    def __init__(self, folder, settings):
        self.folder, self.environment = folder, bare_environment() | settings

    async def metabot(self, *arguments, typed=""):
        command = [*METABOT, *arguments]
        return await asyncio.to_thread(run, command, self.folder, self.environment, typed)
