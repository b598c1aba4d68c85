"""The questions of a first run, and the `.env` that their answers make."""

import getpass
import os
import sys
import zoneinfo
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from metabot.config import ENV_FILE, Config, configure, load
from metabot.finding import Finding, Level, bad, warning
from metabot.probes import Unreachable, check_key, check_token
from metabot.problem import Problem
from shared.files import replace_file

_QUESTIONS: dict[str, tuple[str, Callable[[Config], Finding]]] = {
    "TELEGRAM_BOT_TOKEN": ("Telegram bot token (send /newbot to @BotFather)", check_token),
    "ANTHROPIC_API_KEY": ("Anthropic API key (console.anthropic.com)", check_key),
}


def ask_if_new() -> None:
    """Only a person is asked, and only for what the environment does not already hold."""
    if ENV_FILE.exists() or not sys.stdin.isatty():
        return
    environment = load().environment
    missing = [name for name in _QUESTIONS if not environment.get(name)]
    if not missing:
        return
    print("Paste each answer (it stays hidden), or press Enter to skip it for now.")
    answers = {name: _ask(name, environment) for name in missing}
    answers["METABOT_TIMEZONE"] = zone = environment.get("METABOT_TIMEZONE") or host_time_zone()
    lines = ["# .env.example describes every setting.", *(f"{n}='{v}'" for n, v in answers.items())]
    replace_file(ENV_FILE, "\n".join([*lines, ""]).encode(), mode=0o600)
    print(f"Wrote {ENV_FILE}, with the time zone {zone}.")


def host_time_zone() -> str:
    guesses = [os.environ.get("TZ", "").lstrip(":")]
    with suppress(OSError):
        guesses.append(str(Path("/etc/localtime").readlink()).rpartition("zoneinfo/")[2])
    known = zoneinfo.available_timezones()
    return next((guess for guess in guesses if guess in known), "UTC")


def _ask(name: str, environment: dict[str, str]) -> str:
    question, check = _QUESTIONS[name]
    while answer := getpass.getpass(f"{question}: ").strip().strip("'\""):
        try:
            finding = check(configure(environment | {name: answer}))
        except Unreachable as problem:
            finding = warning(f"kept without a check: {problem}")
        except Problem as problem:
            finding = bad(str(problem))
        print(finding)
        if finding.level is not Level.BAD:
            break
    return answer
