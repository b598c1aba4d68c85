"""The arguments of `metabot shell`."""

import argparse
from pathlib import Path


def add_commands(shell: argparse.ArgumentParser) -> None:
    commands = shell.add_subparsers(required=True, metavar="COMMAND", dest="shell_command")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("path", metavar="FILE", type=Path)
        return command

    export = add("export", "write the history of the evolved code to a file for `git clone`")
    export.add_argument("--replace", action="store_true", help="overwrite FILE if it exists")
    add("import", "take the history and the plugins from a backup archive, or a git bundle")
