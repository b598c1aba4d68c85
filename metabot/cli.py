"""The operator's command line. Each command imports what it needs, so that all start quickly."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from metabot.problem import Problem
from metabot.shell import parser as shell_parser
from metabot.soul import parser as soul_parser
from shared.short_lived import seldom_collecting

_EXIT_INTERRUPTED = 130
_MOST_WORKERS = 32


def main() -> NoReturn:
    arguments = _parser().parse_args()
    exit_with(lambda: arguments.command(arguments))


def exit_with(command: Callable[[], int]) -> NoReturn:
    """What the operator can fix ends in one line, not in a traceback."""
    try:
        with seldom_collecting():
            sys.exit(command())
    except (KeyboardInterrupt, EOFError):
        print(file=sys.stderr)
        sys.exit(_EXIT_INTERRUPTED)
    except Problem as problem:
        complaint = str(problem)
    except OSError as error:
        complaint = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    print(f"metabot: {complaint}", file=sys.stderr)
    sys.exit(os.EX_CONFIG)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="metabot",
        description="Run and look after your companion.",
        epilog="Settings come from the environment, then from .env in the current folder.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        name: str, command: Callable[[argparse.Namespace], int], summary: str
    ) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(command=command)
        return subparser

    add("init", _init, "ask for the token and key, write .env and prepare the home")
    add("up", _up, "run the bot here, without Docker, until Ctrl-C").add_argument(
        "--workers", type=_worker_count, default=1, metavar="N", help="cognition processes (1)"
    )
    add("chat", _chat, "talk to the bot in this terminal, starting it if need be")
    add("status", _status, "show each service's health, the level, the queue and the spend")
    add("doctor", _doctor, "name each problem and its fix")
    add("drill", _drill, "try the defences and the walls on a throwaway copy of the bot")
    soul_parser.add_commands(add("soul", _soul, "verify, edit, export, import or search the soul"))
    shell_parser.add_commands(add("shell", _shell, "export or import the evolved code's history"))
    return parser


def _worker_count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= _MOST_WORKERS):
        raise argparse.ArgumentTypeError(f"should be a number from 1 to {_MOST_WORKERS}")
    return int(text)


def _init(_: argparse.Namespace) -> int:
    from metabot import config, deployments, first_run

    first_run.ask_if_new()
    deployment = deployments.find(config.load())
    deployment.prepare()
    print(f"Ready: {deployment}.")
    return 0


def _up(arguments: argparse.Namespace) -> int:
    from metabot import config, up

    up.up(config.load(), arguments.workers)


def _chat(_: argparse.Namespace) -> int:
    from metabot import config, deployments

    return deployments.find(config.load()).chat()


def _status(_: argparse.Namespace) -> int:
    from metabot import config, deployments, finding
    from shared.streams import Service

    deployment = deployments.find(config.load())
    if not (health := deployment.health()):
        return finding.report([finding.bad(deployment.stopped_notice())])
    return finding.report(health) | deployment.run(Service.TERMINAL, "status")


def _doctor(_: argparse.Namespace) -> int:
    from metabot import doctor

    return doctor.examine()


def _drill(_: argparse.Namespace) -> int:
    from metabot import config
    from metabot.drill import host

    return host.drill(config.load())


def _soul(arguments: argparse.Namespace) -> int:
    from metabot import config, deployments
    from metabot.soul import host

    return host.run(deployments.find_or_prepare(config.load()), arguments)


def _shell(arguments: argparse.Namespace) -> int:
    from metabot import config, deployments
    from metabot.shell import host

    return host.run(deployments.find_or_prepare(config.load()), arguments)
