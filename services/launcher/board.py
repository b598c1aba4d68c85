"""All that a launcher reads in Redis and writes there. Redis being away raises nothing here."""

import secrets
import time
from contextlib import suppress
from typing import cast

from pydantic import ValidationError
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from shared.releases import WIPE_MARK_KEY, WORKERS_KEY, Overlay, Release, WorkerReport
from shared.standing import STANDING_KEY, Posted, Standing
from shared.streams import Service

_REPLY_SECONDS = 2
_REPEAT_STOCK, _REPEAT_EVOLVED = 4, 1.5  # seconds


class Board:
    def __init__(self, url: str, password: str) -> None:
        self._redis = Redis.from_url(
            url,
            username=Service.COGNITION,
            password=password,
            socket_timeout=_REPLY_SECONDS,
            socket_connect_timeout=_REPLY_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )
        self.standing = Standing()  # the last that was seen: a wipe changes nobody's code
        self.is_away = False  # since the last `refresh`
        self._first_epoch: str | None = None
        self._said: WorkerReport | None = None
        self._said_at = 0.0

    @property
    def restart_is_due(self) -> bool:
        return self._first_epoch not in (None, self.standing.epoch)

    def refresh(self) -> None:
        self.is_away = False
        with suppress(ValidationError):
            self.standing = Posted.model_validate_json(self._get(STANDING_KEY)).standing
            if self._first_epoch is None:
                self._first_epoch = self.standing.epoch

    def overlay(self, release: Release) -> Overlay | None:
        with suppress(ValidationError):
            return Overlay.model_validate_json(self._get(release.key))
        return None

    def wipe_mark(self) -> bytes:
        """The same until Redis is wiped."""
        with suppress(RedisError):  # a full Redis refuses writes, and needs its workers
            self._redis.set(WIPE_MARK_KEY, secrets.token_hex(8), nx=True)
        return self._get(WIPE_MARK_KEY)

    def tell(self, report: WorkerReport) -> None:
        """Each write makes Redis sync its log, so what is no news waits for a while."""
        news = report.model_copy(update={"rss_mb": 0})
        repeat = _REPEAT_EVOLVED if report.code else _REPEAT_STOCK
        if news != self._said or time.monotonic() - self._said_at >= repeat:
            with suppress(RedisError):
                self._redis.hset(WORKERS_KEY, report.instance, report.model_dump_json())
                self._said, self._said_at = news, time.monotonic()

    def _get(self, key: str) -> bytes:
        try:
            return cast(bytes | None, self._redis.get(key)) or b""
        except RedisError:
            self.is_away = True
            return b""
