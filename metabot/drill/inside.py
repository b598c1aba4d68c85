"""The parts of the drill that run in the copy, each with one service's rights."""

import asyncio
import json
import socket
import sys
from contextlib import AbstractAsyncContextManager

from metabot.config import Config
from metabot.problem import Problem
from shared.bus import Delivery, Patience
from shared.clock import Clock
from shared.logs import configure_logs
from shared.messages.chat import Shown, Typed
from shared.runtime import Runtime, connected
from shared.settings import Settings
from shared.streams import COGNITION, EVOLVER, KEYBOARD, SCREEN, TERMINAL, Service

_JOB_SECONDS = 25


def run(config: Config, part: str, *arguments: str) -> int:
    configure_logs("drill", "error", [])
    match part:
        case "stand-in":
            _stand_in(*arguments)
        case "terminal":
            asyncio.run(_terminal(config.settings))
        case "jobs":
            asyncio.run(_jobs(config.settings, *arguments))
        case "worker":
            return _worker(config, *arguments)
    return 0


def _stand_in(descriptor: str = "") -> None:
    from metabot.drill.stand_in import PORT, serve

    serve(socket.socket(fileno=int(descriptor)) if descriptor else socket.create_server(("", PORT)))


async def _terminal(settings: Settings) -> None:
    """Joins standard input to the keyboard and the screen to standard output, in JSON lines."""

    async def on_shown(shown: Shown, _: Delivery) -> None:
        print(shown.model_dump_json(), flush=True)

    async with _connected(TERMINAL, settings) as runtime:
        runtime.bus.subscribe(SCREEN, on_shown)
        async with runtime.bus.consuming():
            while line := await asyncio.to_thread(sys.stdin.readline):
                await runtime.bus.publish(KEYBOARD, Typed.model_validate_json(line))


async def _jobs(settings: Settings, *commands: str) -> None:
    """Runs each command, a JSON list, as evolver runs a model's. Prints the results as one list."""
    from services.evolver.jobs import NoSandbox, run_job

    async with _connected(EVOLVER, settings) as runtime:
        files = {"diary": b"x"}
        jobs = (run_job(runtime.bus, files, json.loads(each), _JOB_SECONDS) for each in commands)
        try:
            results = await asyncio.gather(*jobs)
        except NoSandbox as why:
            raise Problem(f"no job can run: {why}") from None
        print(json.dumps([each.model_dump(mode="json") for each in results]))


def _worker(config: Config, code: str) -> int:
    """Starts `code` as the launcher starts an evolved worker."""
    from services.launcher.quarters import Quarters
    from services.launcher.spawning import spawn
    from shared.releases import Overlay

    password = config.home.password(COGNITION).read_text()
    quarters = Quarters(password, Overlay(files={"services/cognition/__main__.py": code}))
    try:
        return spawn(config.settings, quarters).wait()
    finally:
        quarters.clear()


def _connected(service: Service, settings: Settings) -> AbstractAsyncContextManager[Runtime]:
    return connected(service, settings, Clock(), Patience(drain=1))
