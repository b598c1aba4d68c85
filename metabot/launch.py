"""`make run`: asks what a first run needs, picks where the bot lives, and starts it."""

import re
import signal
import subprocess
import sys
import time

from metabot import deployments, first_run
from metabot.cli import exit_with
from metabot.config import Config, load
from metabot.deployments import Compose, Local
from metabot.deployments.local import UP
from metabot.finding import report
from metabot.problem import Problem
from shared.streams import Service

_PAIR_NOW = re.compile(r"event=pair_now\b.*")
_OFFER_SECONDS = 3
_NO_TOKEN = "There is no TELEGRAM_BOT_TOKEN in .env, so the chat opens here."


def launch() -> int:
    first_run.ask_if_new()
    config = load()
    if reason := deployments.reason_for_local(config):
        print(f"Running without Docker, because {reason}.", flush=True)
        return _locally(config)
    return _in_compose(config)


def _in_compose(config: Config) -> int:
    compose = Compose()
    if not compose.start():
        last_words = compose.logs("init").rpartition("\n")[2]
        if last_words.startswith("metabot: "):
            raise Problem(last_words.removeprefix("metabot: "))
        report(compose.health())
        raise Problem("the bot did not come up healthy; `.venv/bin/metabot doctor` finds the cause")
    print("\nThe bot runs in the background, also after a reboot, until `docker compose stop`.")
    print("`docker compose logs --follow` shows what it does.", flush=True)
    if not config.settings.telegram_bot_token:
        print(_NO_TOKEN, flush=True)
        return compose.chat()
    if not config.settings.owner_id and (offer := _open_offer(compose)):
        print(pairing_notice(offer))
    return 0


def _open_offer(compose: Compose) -> str | None:
    """The log line with the pairing code, which may come a moment after gateway is healthy."""
    for _ in range(_OFFER_SECONDS):
        _, paired, since = compose.logs(Service.GATEWAY).rpartition("event=paired")
        if offers := _PAIR_NOW.findall(since):
            return str(offers[-1])
        if paired:
            break
        time.sleep(1)
    return None


def _locally(config: Config) -> int:
    if subprocess.run(["scripts/install-redis"]).returncode:
        raise Problem("install Redis 7.0 or later, or Docker, and run this again")
    if not config.settings.telegram_bot_token:
        print(_NO_TOKEN, flush=True)
        return Local(config).chat()
    with subprocess.Popen(UP, stderr=subprocess.PIPE, text=True, errors="replace") as process:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: process.terminate())
        for line in process.stderr or ():
            sys.stderr.write(line)
            if _PAIR_NOW.search(line):
                print(pairing_notice(line), flush=True)
    return process.returncode


def pairing_notice(log_line: str) -> str:
    fields = dict(re.findall(r'(\w+)="?([^\s"]+)', log_line))
    ways = [f"open {fields['link']}"] if "link" in fields else []
    ways.append(f"send your bot: /start {fields['code']}")
    return "\n    To become its owner, " + "\n    or ".join(ways) + "\n"


if __name__ == "__main__":
    exit_with(launch)
