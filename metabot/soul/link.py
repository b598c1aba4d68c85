"""How the two halves talk: one JSON argument, a stream each way and an exit status."""

import json
import shutil
import sys
from dataclasses import dataclass

from metabot.deployments.base import Deployment, File
from shared.streams import Service

OCCUPIED, UNFIT = 73, 65  # exit statuses: a soul lives there; an edit cannot be taken as it is


@dataclass(frozen=True)
class Link:
    deployment: Deployment

    def run(self, command: str, stdin: File = None, stdout: File = None, **options: object) -> int:
        columns = shutil.get_terminal_size().columns if sys.stderr.isatty() else 0
        arguments = "soul", command, str(columns), json.dumps(options)
        return self.deployment.run(Service.SOULSTORE, *arguments, stdin=stdin, stdout=stdout)


def agrees(question: str) -> bool:
    """Only a person is asked."""
    return sys.stdin.isatty() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
