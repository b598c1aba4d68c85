"""The commands that run with one service's rights: see `Deployment.run`.

They are given their settings, and never read `.env`.
"""

import os
import sys
from collections.abc import Callable

from metabot.cli import exit_with
from metabot.config import Config, check_names, configure
from metabot.finding import report
from metabot.problem import Problem


def prepare_volumes(config: Config) -> int:
    """Compose's `init`. It fails on a wrong setting, so that no service loops on one."""
    from shared.setup import hand_over, prepare_home

    check_names(config.environment)
    if name := config.loopback_setting():
        raise Problem(f"{name} points into the container; call this machine host.docker.internal")
    prepare_home(config.home)
    hand_over(config.home)
    print("The settings are valid and the volumes are ready.")
    return 0


def chat(config: Config) -> int:
    import asyncio

    from metabot import terminal
    from shared.runtime import CannotStart

    try:
        asyncio.run(terminal.chat(config.settings))
    except CannotStart as problem:
        raise Problem(str(problem)) from None
    except KeyboardInterrupt:  # as good a way to leave as Ctrl-D
        print()
    return 0


def status(config: Config) -> int:
    import asyncio

    from shared.bus import NoReply, Patience
    from shared.clock import Clock
    from shared.messages.guardian import Acknowledged, GetStatus
    from shared.runtime import connected
    from shared.streams import TERMINAL, TERMINAL_QUESTIONS

    async def ask() -> str:
        async with (
            asyncio.timeout(10),
            connected(TERMINAL, config.settings, Clock(), Patience()) as runtime,
        ):
            return (await runtime.bus.ask(TERMINAL_QUESTIONS, GetStatus(), Acknowledged, 3)).text

    try:
        print(f"\n{asyncio.run(ask())}")
    except (NoReply, TimeoutError):
        raise Problem("guardian does not answer; `metabot doctor` says more") from None
    return 0


def examine_telegram(config: Config) -> int:
    from metabot import probes

    return report(probes.examine_telegram(config))


def examine_model(config: Config) -> int:
    from metabot import probes

    return report(probes.examine_model(config))


def examine_mcp(config: Config) -> int:
    import asyncio

    from metabot.finding import bad, good
    from services.egress.mcp.server import Server
    from shared.clock import Clock
    from shared.logs import configure_logs

    configure_logs("doctor", "error", config.settings.secrets())
    servers = [Server(each, Clock()) for each in config.settings.mcp_servers]
    listings = ((server.name, asyncio.run(server.listing())) for server in servers)
    return report(
        bad(listing.problem) if listing.problem else good(f"the MCP server {name} answers")
        for name, listing in listings
    )


def examine_disk(config: Config) -> int:
    from metabot import doctor

    return report([doctor.check_disk(config.home.soul)])


def soul(config: Config, *arguments: str) -> int:
    from metabot.soul import inside

    return inside.run(config, *arguments)


def shell(config: Config, command: str) -> int:
    from metabot.shell import inside

    return inside.run(config.home, command)


def drill(config: Config, *arguments: str) -> int:
    from metabot.drill import inside

    return inside.run(config, *arguments)


COMMANDS: dict[str, Callable[..., int]] = {
    "prepare-volumes": prepare_volumes,
    "chat": chat,
    "status": status,
    "examine-telegram": examine_telegram,
    "examine-model": examine_model,
    "examine-mcp": examine_mcp,
    "examine-disk": examine_disk,
    "soul": soul,
    "shell": shell,
    "drill": drill,
}

if __name__ == "__main__":
    _, command, *arguments = sys.argv
    exit_with(lambda: COMMANDS[command](configure(dict(os.environ)), *arguments))
