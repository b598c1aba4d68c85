"""Steer `tests.bench.server` from another process.

python -m tests.bench.remote say '{"user": 1, "text": "hello"}'
"""

import argparse
import asyncio
import json
import sys
import urllib.error
import urllib.request
from collections.abc import Sequence
from typing import Any

Json = dict[str, Any]
CONTROL_URL = "http://127.0.0.1:8083"


class RemoteError(Exception):
    pass


class Remote:
    """`through` is a command that runs this module where the server is reachable, such as
    `["docker", "compose", "exec", "-T", "bench", "python", "-m", "tests.bench.remote"]`.
    """

    def __init__(self, url: str = CONTROL_URL, through: Sequence[str] = ()) -> None:
        self._url, self._through = url, through

    async def call(self, action: str, /, **arguments: Any) -> Any:
        """Any action of the control API."""
        if not self._through:
            return await asyncio.to_thread(_post, self._url, action, json.dumps(arguments))
        process = await asyncio.create_subprocess_exec(
            *self._through,
            *("--url", self._url, action, json.dumps(arguments)),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        output, complaint = await process.communicate()
        if process.returncode:
            raise RemoteError(complaint.decode().strip())
        return json.loads(output)

    async def say(self, user: int, text: str, **fields: Any) -> int:
        return await self.call("say", user=user, text=text, **fields)

    async def tap(self, user: int, label_substring: str, chat: int | None = None) -> None:
        await self.call("tap", user=user, label_substring=label_substring, chat=chat)

    async def texts(self, chat: int) -> list[str]:
        return await self.call("texts", chat=chat)

    async def drafts(self, chat: int) -> list[Json]:
        return await self.call("drafts", chat=chat)

    async def requests(self) -> list[Json]:
        return await self.call("requests")

    async def answers(self) -> list[Json]:
        return await self.call("answers")

    async def refused(self) -> list[str]:
        """What either stand-in turned down."""
        return await self.call("refused")

    async def script(self, *steps: Json) -> None:
        """Steps such as `{"say": "hello", "hold": "a name"}` or `{"fail": 529}`."""
        await self.call("script", steps=steps)

    async def release(self, hold: str) -> None:
        await self.call("release", hold=hold)


def _post(url: str, action: str, arguments: str) -> Any:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"{url}/{action}", arguments.encode(), timeout=30) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        with error:
            raise RemoteError(f"{action}: {error.read().decode()}") from None
    except OSError as error:
        raise RemoteError(f"{url} does not answer: {error}") from None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default=CONTROL_URL)
    parser.add_argument("action")
    parser.add_argument("arguments", nargs="?", default="{}", help="a JSON object")
    given = parser.parse_args()
    try:
        print(json.dumps(_post(given.url, given.action, given.arguments)))
    except RemoteError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
