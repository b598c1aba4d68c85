"""Jobs that come over the bus."""

import asyncio
import io
import zlib
from zipfile import BadZipFile, ZipFile

from redis.asyncio import Redis

from services.sandbox.runner import Job, Runner
from shared.bus import Delivery
from shared.messages.sandbox import JobResult, RunJob
from shared.transit import get_file

_MEMORY_MB, _DISK_MB = 512, 128


class Jobs:
    def __init__(self, redis: Redis, runner: Runner) -> None:
        self._redis, self._runner = redis, runner

    async def on_run(self, asked: RunJob, _: Delivery) -> JobResult:
        if (archive := await get_file(self._redis, asked.files)) is None:
            return JobResult(ending="not run", output="the job's files have expired")
        try:
            files = await asyncio.to_thread(_unzipped, archive)
        except (BadZipFile, zlib.error) as error:
            return JobResult(ending="not run", output=f"the job's files are unusable: {error}")
        job = Job(
            asked.command, files, seconds=asked.seconds, memory_mb=_MEMORY_MB, disk_mb=_DISK_MB
        )
        return await self._runner.run(job)


def _unzipped(content: bytes) -> dict[str, bytes]:
    with ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > _DISK_MB * 2**20:
            raise BadZipFile(f"they take more than {_DISK_MB} MB")
        return {name: archive.read(name) for name in archive.namelist()}
