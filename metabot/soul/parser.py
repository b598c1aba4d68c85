"""The arguments of `metabot soul`."""

import argparse
from pathlib import Path


def add_commands(soul: argparse.ArgumentParser) -> None:
    commands = soul.add_subparsers(required=True, metavar="COMMAND", dest="soul_command")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    add("verify", "check every file against the ledger")

    edit = add("edit", "change one of the soul's files in $EDITOR")
    edit.add_argument("name", metavar="FILE", help="such as identity.json")

    export = add("export", "write the whole soul to a zip archive")
    export.add_argument("path", metavar="FILE", type=Path)
    export.add_argument("--replace", action="store_true", help="overwrite FILE if it exists")

    bring = add("import", "take in an archive, a soul folder, or a soul of the original bot")
    bring.add_argument("path", metavar="PATH", type=Path)
    bring.add_argument("--replace", action="store_true", help="archive and replace a living soul")
    bring.add_argument(
        "--me", metavar="ID", type=_user_id, help="your Telegram id among the original bot's users"
    )

    chat = add("import-chat", "take a Telegram Desktop export as past conversation with you")
    chat.add_argument("path", metavar="FILE", type=Path, help="its result.json")
    chat.add_argument("--me", metavar="ID", required=True, help="your from_id in the export")

    skill = add("add-skill", "add a skill in the SKILL.md format")
    skill.add_argument("path", metavar="PATH", type=Path, help="its folder, zip or SKILL.md")
    skill.add_argument("--replace", action="store_true", help="replace a skill of the same name")

    search = add("search", "show what the bot would recall for these words")
    search.add_argument("words", metavar="TEXT", nargs="+")


def _user_id(text: str) -> int:
    digits = text.removeprefix("user")
    if not (digits.isdecimal() and int(digits)):
        raise argparse.ArgumentTypeError("should be a Telegram user id: digits, not a @name")
    return int(digits)
