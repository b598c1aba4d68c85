"""Runs jobs, each under a warden of its own."""

import asyncio
import marshal
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from services.sandbox.warden.order import Order, Report
from services.sandbox.wardens import Wardens
from shared import confinement
from shared.messages.sandbox import JobResult
from shared.settings import Settings

_AT_ONCE, _LONG_AT_ONCE = 5, 2
_LONG_SECONDS, _LONG_NICENESS = 30, 5
_UIDS = range(20_000, 60_000)
# Prints what a job can reach and should not, as when a Compose file lacks the sandbox's mounts.
_TRIAL = """
[ -x "$0" ] && echo "$0"
for each in /tmp /var/tmp /run/lock /dev/shm /dev/mqueue "$1"; do
  [ -w "$each" ] && echo "$each"
done
true
"""


@dataclass(frozen=True)
class Stay:
    """The job runs in a workspace, and its fresh folder is its TMPDIR."""

    path: Path
    uid: int | None  # the same each time, in a container
    room: int | None  # bytes; None if the job only reads
    needs: int = 0  # it does not start unless this much is free
    clears: bool = False  # the workspace is removed, and nothing runs


@dataclass(frozen=True)
class Job:
    command: tuple[str, ...]  # other jobs may see it, so what is private goes into `stdin`
    files: Mapping[str, bytes] = field(default_factory=dict)
    stdin: bytes = b""
    seconds: float = 10
    memory_mb: int = 256
    disk_mb: int = 64
    wants_changes: bool = True
    stay: Stay | None = None
    forked: bool = False  # for ("python", SCRIPT, ...): no second Python is started


class Runner:
    def __init__(
        self,
        settings: Settings,
        obstacle: str | None,
        wardens: Wardens | None = None,
        long_at_once: int = _LONG_AT_ONCE,
    ) -> None:
        self._settings, self.obstacle = settings, obstacle
        self.wardens = wardens or Wardens(settings)
        self._room, self._long_room = asyncio.Semaphore(_AT_ONCE), asyncio.Semaphore(long_at_once)
        # The kernel counts a uid's processes across containers, so two bots had better differ.
        self._turn = secrets.randbelow(len(_UIDS))
        self._taken: set[int] = set()

    @classmethod
    async def tried(cls, settings: Settings) -> "Runner":
        """Its `obstacle` says why jobs cannot be confined here, if they cannot."""
        if not settings.contained and (obstacle := confinement.obstacle()):
            return cls(settings, obstacle)
        script = _TRIAL if settings.contained else "true"
        trial = Job(("sh", "-c", script, str(settings.home), tempfile.gettempdir()), seconds=30)
        result = await cls(settings, None).run(trial)
        if not result.succeeded:
            return cls(settings, result.output.strip() or f"a trial job failed ({result.ending})")
        if reached := ", ".join(result.output.splitlines()):
            return cls(settings, f"jobs could reach {reached}; use the shipped docker-compose.yml")
        return cls(settings, None)

    async def run(self, job: Job) -> JobResult:
        """Cancelling it kills the job."""
        if reason := self.obstacle or _fault(job):
            return JobResult(ending="not run", output=reason)
        is_long = job.seconds > _LONG_SECONDS
        async with self._long_room if is_long else nullcontext(), self._room:
            stay = job.stay
            uid = stay.uid if stay and stay.uid else self._take_uid()
            order = Order(
                command=tuple(job.command),
                forked=job.forked,
                files=dict(job.files),
                stdin=job.stdin,
                seconds=job.seconds,
                memory=job.memory_mb * 2**20,
                disk=job.disk_mb * 2**20,
                wants_changes=job.wants_changes,
                niceness=_LONG_NICENESS * is_long,
                temp=tempfile.gettempdir(),
                uid=uid if self._settings.contained else None,
                workspace=(str(stay.path), stay.room, stay.needs, stay.clears) if stay else None,
            )
            report = await self._hand_over(order, uid)
        changes = [{"path": at, "kind": kind, "content": data} for at, kind, data in report.changes]
        return JobResult.model_validate(report._asdict() | {"changes": changes})

    def _take_uid(self) -> int:
        while (uid := _UIDS[self._turn % len(_UIDS)]) in self._taken:
            self._turn += 1
        self._turn += 1
        self._taken.add(uid)
        return uid

    async def _hand_over(self, order: Order, uid: int) -> Report:
        warden = None
        try:
            async with self.wardens.hired() as warden:
                assert warden.stdin
                assert warden.stdout
                warden.stdin.write(marshal.dumps(tuple(order)))
                answer = await warden.stdout.read()
        finally:
            if not warden or warden.returncode == 0:  # else something of that uid's may be left
                self._taken.discard(uid)
        with suppress(EOFError):
            return Report(*marshal.loads(answer))
        return Report("not run", output="the job's warden died")


def _fault(job: Job) -> str | None:
    if not job.command:
        return "the command is empty"
    for name in job.files:
        if "\0" in name or {"", ".", ".."} & set(name.split("/")):
            return f"{name!r} is not a path inside the job's folder"
    return None
