"""How a bot reaches the stand-in Telegram: HTTP, long polling, and the faults of both."""

import asyncio
import itertools
import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from aiohttp import web

from tests.bench.telegram_methods import BotMethods, flag
from tests.bench.telegram_records import ApiError, Call, Document, InjectedFault, bad_request
from tests.bench.telegram_text import Json, TextError

TOKEN = "100000001:" + "bench-stand-in-token".ljust(35, "0")

_JSON_FIELDS = {
    "allowed_updates", "caption_entities", "commands", "entities", "link_preview_options",
    "message_ids", "reaction", "reply_markup", "reply_parameters", "rich_message", "scope",
}  # fmt: skip
_CONFLICT = (
    "Conflict: terminated by other getUpdates request; "
    "make sure that only one bot instance is running"
)


@dataclass
class _Failure:
    status: int
    description: str
    times_left: float


class Transport(BotMethods):
    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self.calls: list[Call] = []
        self.pending: list[Json] = []  # updates the bot has not confirmed
        self.latency = 0.0  # seconds between a call taking effect and its response
        self.held_files: dict[str, asyncio.Event] = {}  # a download waits for its file's event
        self.hang_polls = False  # a poll that meets this is never answered
        self._update_ids = itertools.count(1)
        self._last_update: Json | None = None
        self._repeated: set[int] = set()  # ids that no offset confirms until they are fetched
        self._allowed: list[str] = []
        self._poll = asyncio.Event()
        self._failures: dict[str, _Failure] = {}
        self.flooded_until: dict[str, datetime] = {}
        self._blocked: set[str] = set()
        self._methods |= {"getWebhookInfo": self._webhook_info, "deleteWebhook": self._drop_webhook}
        self._methods = {name.lower(): method for name, method in self._methods.items()}
        self.app = web.Application(client_max_size=50 * 2**20)
        self.app.router.add_route("*", "/bot{token}/{method}", self._handle)
        self.app.router.add_get("/file/bot{token}/files/{id}", self._download)

    @property
    def refused(self) -> list[Call]:
        """Calls that were turned down through the bot's own fault."""
        return [call for call in self.calls if call.error and not call.injected]

    def push(self, kind: str, body: Json) -> int | None:
        """Queue an update and return its id, unless `allowed_updates` leaves its kind out."""
        if self._allowed and kind not in self._allowed:
            return None
        return self.push_raw({kind: body})

    def push_raw(self, update: Json) -> int:
        """Queue an update as it is, numbering it if it has no id."""
        self._last_update = {"update_id": next(self._update_ids)} | update
        self.pending.append(self._last_update)
        self._poll.set()
        return self._last_update["update_id"]

    def repeat_last_update(self) -> None:
        """Deliver the newest update again under the same id, even if it was confirmed."""
        assert self._last_update, "there is no update to repeat"
        self._repeated.add(self._last_update["update_id"])
        self.pending.append(self._last_update)
        self._poll.set()

    def fail(self, method: str, status: int, description: str, times: int | None = 1) -> None:
        """Fail the next calls of a method, or of any ("*"); with `times=None`, until `heal`."""
        left = math.inf if times is None else times
        self._failures[method.lower()] = _Failure(status, description, left)
        if method.lower() in ("getupdates", "*"):
            self._poll.set()

    def flood(self, chat: int, seconds: float) -> None:
        """Answer sends and edits in one chat with 429 until the clock has moved that far."""
        self.flooded_until[str(chat)] = self._now() + timedelta(seconds=seconds)

    def block(self, user: int) -> None:
        self._blocked.add(str(user))

    def heal(self) -> None:
        """End every injected fault."""
        self._failures.clear()
        self.flooded_until.clear()
        self._blocked.clear()
        self.hang_polls = False

    async def _handle(self, request: web.Request) -> web.Response:
        call = Call(time.monotonic(), request.match_info["method"], {})
        try:
            result = await self._dispatch(call, request)
        except ApiError as error:
            call.error, call.injected = str(error), isinstance(error, InjectedFault)
            body = {"ok": False, "error_code": error.status, "description": call.error}
            extra = {"parameters": error.parameters} if error.parameters else {}
            return web.json_response(body | extra, status=error.status)
        if self.latency:
            await asyncio.sleep(self.latency)
        return web.json_response({"ok": True, "result": result})

    async def _dispatch(self, call: Call, request: web.Request) -> Any:
        name = call.method.lower()
        try:
            try:
                call.params = await _read(request)
            finally:
                self.calls.append(call)  # only now, so that no test sees it without its parameters
            if request.match_info["token"] != TOKEN:
                raise ApiError(401, "Unauthorized")
            self._raise_failure(name)
            if name == "getupdates":
                return await self._get_updates(call.params)
            if name not in self._methods:
                raise ApiError(404, "Not Found")
            if name.startswith(("send", "edit")):
                self._raise_chat_fault(str(call.params.get("chat_id")))
            return self._methods[name](call.params)
        except TextError as error:
            raise bad_request(str(error)) from None
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise bad_request(f"missing or malformed parameter: {error}") from None

    async def _download(self, request: web.Request) -> web.Response:
        self.calls.append(Call(time.monotonic(), "download", dict(request.match_info)))
        if request.match_info["token"] != TOKEN or request.match_info["id"] not in self.files:
            raise web.HTTPNotFound
        if hold := self.held_files.get(request.match_info["id"]):
            await hold.wait()
        return web.Response(body=self.files[request.match_info["id"]])

    def _raise_failure(self, method: str) -> None:
        for failure in (self._failures.get(method), self._failures.get("*")):
            if failure and failure.times_left > 0:
                failure.times_left -= 1
                raise InjectedFault(failure.status, failure.description)

    def _raise_chat_fault(self, chat: str) -> None:
        if chat in self._blocked:
            raise InjectedFault(403, "Forbidden: bot was blocked by the user")
        now = self._now()
        if (wait := math.ceil((self.flooded_until.get(chat, now) - now).total_seconds())) > 0:
            raise InjectedFault(429, f"Too Many Requests: retry after {wait}", retry_after=wait)

    async def _get_updates(self, p: Json) -> list[Json]:
        self._allowed = p.get("allowed_updates", self._allowed)
        self._confirm(int(p.get("offset", 0)))
        self._poll.set()  # the newer poll wins; the older one wakes up to a conflict
        mine = self._poll = asyncio.Event()
        if not self.pending and not self.hang_polls:
            with suppress(TimeoutError):
                await asyncio.wait_for(mine.wait(), min(float(p.get("timeout", 0)), 50))
        if self.hang_polls:
            await asyncio.Future()
        if self._poll is not mine:
            raise ApiError(409, _CONFLICT)
        self._raise_failure("getupdates")
        updates = self.pending[: max(1, min(int(p.get("limit", 100)), 100))]
        self._repeated -= {update["update_id"] for update in updates}
        return updates

    def _confirm(self, offset: int) -> None:
        if offset < 0:
            self.pending = self.pending[offset:]
            return
        self.pending = [
            update
            for update in self.pending
            if update["update_id"] >= offset or update["update_id"] in self._repeated
        ]

    def _webhook_info(self, _: Json) -> Json:
        count = len(self.pending)
        return {"url": "", "has_custom_certificate": False, "pending_update_count": count}

    def _drop_webhook(self, p: Json) -> bool:
        if flag(p, "drop_pending_updates"):
            self.pending = []
        return True


async def _read(request: web.Request) -> Json:
    """Merge the query string with a JSON, form or multipart body."""
    params: Json = dict(request.query)
    if request.content_type == "application/json":
        params |= json.loads(await request.read() or "{}")
    else:
        for key, value in (await request.post()).items():
            if isinstance(value, web.FileField):
                with value.file as file:
                    params[key] = Document(value.filename, file.read())
            else:
                params[key] = value
    return {
        key: json.loads(value) if key in _JSON_FIELDS and isinstance(value, str) else value
        for key, value in params.items()
        if value is not None
    }
