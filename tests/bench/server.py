"""Both stand-ins in one process, steered over HTTP: `python -m tests.bench.server`."""

import argparse
import asyncio
import dataclasses
import json
import signal
from collections import defaultdict
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any

from aiohttp import web

from tests.bench.claude import Break, Call, Claude, Fail, Request, Say, Step
from tests.bench.claude_steps import Json
from tests.bench.floods import FLOODS
from tests.bench.loopback import serve
from tests.bench.telegram import Telegram
from tests.bench.weather import Weather

PORTS = {"telegram": 8081, "claude": 8082, "control": 8083}

_STEPS = {"say": Say, "call": Call, "fail": Fail, "break": Break}
_TELEGRAM_ACTIONS = (
    "say", "edit", "tap", "press", "stop_generation", "repeat_last_update", "push_raw", "group",
    "topic", "texts", "drafts", "buttons", "flood", "documents", "fail", "block", "heal",
)  # fmt: skip


class Control:
    """`POST /ACTION` with a JSON object of arguments answers with the result as JSON."""

    def __init__(self, telegram: Telegram, claude: Claude) -> None:
        self._telegram, self._claude = telegram, claude
        self._holds: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._actions: dict[str, Callable[..., Any]] = {
            **{name: getattr(telegram, name) for name in _TELEGRAM_ACTIONS},
            "upload_text": lambda text, **fields: telegram.upload(text.encode(), **fields),
            "ping": lambda: True,
            "pending": lambda: telegram.pending,
            "hang_polls": lambda on=True: setattr(telegram, "hang_polls", on),
            "requests": lambda: [_describe(request) for request in claude.requests],
            "answers": lambda: [_describe(request) for request in claude.answers],
            "refused": self._refused,
            "script": lambda steps: claude.script(*map(self._step, steps)),
            "code": lambda steps: claude.code(*map(self._step, steps)),
            "always": lambda step: setattr(claude, "always", step and self._step(step)),
            "release": self._release,
            "weather": lambda **given: setattr(claude, "always", Weather(claude, **given)),
            "weather_calls": lambda: claude.always.calls,
            "say_all": lambda messages: [telegram.say(*each) for each in messages],
            "swamp": lambda flood, group: FLOODS[flood](telegram, group),
            "transcripts": lambda chats: [
                [(message.date, message.text) for message in telegram.messages(chat)]
                for chat in chats
            ],
        }
        self.app = web.Application()
        self.app.router.add_post("/{action}", self._handle)

    async def _handle(self, request: web.Request) -> web.Response:
        try:
            action = self._actions[request.match_info["action"]]
            result = action(**json.loads(await request.read() or "{}"))
        except (AssertionError, LookupError, TypeError, ValueError) as error:
            return web.Response(status=400, text=repr(error))
        return web.json_response(text=json.dumps(result, default=_plain))

    def _step(self, plain: Json) -> Step:
        """A hold is given by name."""
        return step_from(plain | ({"hold": self._holds[plain["hold"]]} if "hold" in plain else {}))

    def _release(self, hold: str) -> None:
        if hold not in self._holds:
            raise KeyError(f"no step holds on {hold!r}")
        self._holds.pop(hold).set()

    def _refused(self) -> list[str]:
        calls = [f"{call.method}: {call.error}" for call in self._telegram.refused]
        return calls + [f"{request.model}: {request.error}" for request in self._claude.refused]


def step_from(plain: Json) -> Step:
    """`{"say": "hello"}`: the kind's key holds the step's first argument."""
    options = dict(plain)
    (kind,) = options.keys() & _STEPS.keys()
    return _STEPS[kind](options.pop(kind), **options)


def _describe(request: Request) -> Json:
    derived = {"text": request.text, "is_classifier": request.is_classifier}
    return dataclasses.asdict(request) | derived


def _plain(record: Any) -> Json | str:
    return (
        record.decode(errors="replace") if isinstance(record, bytes) else dataclasses.asdict(record)
    )


async def run(host: str, ports: dict[str, int]) -> None:
    """Print the three URLs as one line of JSON, then serve until told to stop."""
    telegram, claude, stop = Telegram(), Claude(), asyncio.Event()
    apps = {
        "telegram": telegram.app,
        "claude": claude.app,
        "control": Control(telegram, claude).app,
    }
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with AsyncExitStack() as stack:
        urls = {
            name: await stack.enter_async_context(serve(app, host, ports[name]))
            for name, app in apps.items()
        }
        print(json.dumps(urls), flush=True)
        await stop.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    for name, port in PORTS.items():
        parser.add_argument(f"--{name}-port", type=int, default=port, dest=name)
    ports = vars(parser.parse_args())
    asyncio.run(run(ports.pop("host"), ports))


if __name__ == "__main__":
    main()
