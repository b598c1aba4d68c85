"""The half of each command that runs as the operator."""

import argparse
import sys

from metabot.deployments import Deployment
from shared.streams import Service


def run(deployment: Deployment, arguments: argparse.Namespace) -> int:
    columns = "80" if sys.stderr.isatty() else "0"
    with arguments.path.open("rb") as file:
        command = "soul", columns, "import-chat", arguments.me
        return deployment.run(Service.SOULSTORE, *command, stdin=file)
