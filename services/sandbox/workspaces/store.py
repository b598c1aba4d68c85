"""Where the workspaces lie, whose turn it is in each, and how much each may hold."""

import asyncio
import secrets
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from services.sandbox.runner import Job, Runner, Stay
from services.sandbox.workspaces.records import Record
from shared.messages.base import OWNER
from shared.messages.plugins import Told
from shared.messages.sandbox import JobResult
from shared.runtime import Runtime
from shared.tasks import KeyedLocks

EACH_BYTES, OTHERS_BYTES = 200 * 2**20, 2000 * 2**20  # the second for all but the owner's together
KEPT_FREE = 500 * 2**20  # the soul is on the same disk
_OTHERS_AT_ONCE = 2
_IN_A_CONTAINER = Path("/workspaces")  # no job can enter METABOT_HOME there
_UIDS = range(60_000, 65_000)
_BLOCK = 4096
_CUT_SHORT = Told(
    text="That was cut short, perhaps half done. It was not started again.", failed=True
)


class Busy(Exception):
    pass


class Store:
    def __init__(self, runtime: Runtime, runner: Runner) -> None:
        self._contained, home = runtime.settings.contained, runtime.home
        # A runner of their own, so that commands and evolution's gates never wait for each other.
        self._runner = Runner(
            runtime.settings, runner.obstacle, runner.wardens, long_at_once=_OTHERS_AT_ONCE + 1
        )
        self._root = _IN_A_CONTAINER if self._contained else home.sandbox / "workspaces"
        self._records = home.sandbox / "workspace-records"
        self._locks, self._others = KeyedLocks(), asyncio.Semaphore(_OTHERS_AT_ONCE)

    @asynccontextmanager
    async def turn_in(
        self, scope: str, within: float, *, long: bool = False
    ) -> AsyncIterator[None]:
        """Raises `Busy`. Guests and groups always leave a place for the owner's command."""
        place = self._others if long and scope != OWNER else nullcontext()
        async with AsyncExitStack() as held:
            try:
                if within <= 0:
                    raise Busy
                async with asyncio.timeout(within):
                    await held.enter_async_context(self._locks.hold(scope))
                    await held.enter_async_context(place)
            except TimeoutError:
                raise Busy from None
            yield

    def exists(self, scope: str) -> bool:
        return (self._root / _name(scope)).exists()

    def room(self, scope: str) -> int:
        name, most = _name(scope), EACH_BYTES
        if scope != OWNER:
            others = sum(used for other, used in self._used.items() if other not in (name, OWNER))
            most = min(most, OTHERS_BYTES - others)
        free = shutil.disk_usage(self._records.parent).free - KEPT_FREE
        return max(min(most, self._used.get(name, 0) + free), 0)

    async def read(self, scope: str, job: Job) -> JobResult:
        """For a job that changes nothing there, and so is not measured."""
        return await self._run(scope, job, None)

    async def change(
        self, scope: str, job: Job, tell: Callable[[JobResult], Told], call: str | None
    ) -> Told:
        """In the scope's turn. A `call` that comes again gets its first answer."""
        record = await asyncio.to_thread(Record.read, self._record_of(scope))
        if call in record.calls:
            return record.calls[call]
        room, needs = self.room(scope), sum(len(each) + _BLOCK for each in job.files.values())
        # Until it is measured again, a command counts as having taken all that it may.
        record.used = record.used + needs if needs else max(room, record.used)
        await self._save(scope, record, call, _CUT_SHORT)
        result = await self._run(scope, job, room, needs)
        record.used = record.used if result.used is None else result.used
        await self._save(scope, record, call, told := tell(result))
        return told

    async def clear(self, scope: str) -> bool:
        """In the scope's turn."""
        if self.exists(scope):
            await self._run(scope, Job(("true",)), None, clears=True)
        if self.exists(scope):
            return False
        self._record_of(scope).unlink(missing_ok=True)
        self._used.pop(_name(scope), None)
        return True

    async def _run(
        self, scope: str, job: Job, room: int | None, needs: int = 0, *, clears: bool = False
    ) -> JobResult:
        name = _name(scope)
        with suppress(OSError):  # the warden says what is wrong
            self._root.mkdir(0o700, exist_ok=True)
        uid = self._uid_of(name) if self._contained else None
        stay = Stay(self._root / name, uid, room, needs, clears)
        return await self._runner.run(replace(job, stay=stay))

    async def _save(self, scope: str, record: Record, call: str | None, told: Told) -> None:
        if call:
            record.note(call, told)
        self._used[_name(scope)] = record.used
        with suppress(OSError):  # on a full disk, a command that deletes must still run
            await asyncio.to_thread(record.write, self._record_of(scope))

    def _record_of(self, scope: str) -> Path:
        return self._records / f"{_name(scope)}.json"

    def _uid_of(self, name: str) -> int:
        if name not in self._uids:
            self._uids[name] = secrets.choice(list(set(_UIDS) - set(self._uids.values())))
        return self._uids[name]

    @cached_property
    def _uids(self) -> dict[str, int]:
        """A workspace's group is the uid of its jobs."""
        groups = {folder.name: folder.stat().st_gid for folder in self._root.glob("*")}
        return {name: group for name, group in groups.items() if group in _UIDS}

    @cached_property
    def _used(self) -> dict[str, int]:
        return {path.stem: Record.read(path).used for path in self._records.glob("[!.]*.json")}


def _name(scope: str) -> str:
    return quote(scope.replace(":", ""), safe="")
