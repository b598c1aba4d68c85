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
            files = await asyncio.to_thread(unzipped, archive, _DISK_MB)
        except BadZipFile as error:
            return JobResult(ending="not run", output=f"the job's files are unusable: {error}")
        job = Job(
            asked.command, files, seconds=asked.seconds, memory_mb=_MEMORY_MB, disk_mb=_DISK_MB
        )
        return await self._runner.run(job)


def unzipped(content: bytes, most_mb: int) -> dict[str, bytes]:
    """Raises `BadZipFile`."""
    with ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > most_mb * 2**20:
            raise BadZipFile(f"they take more than {most_mb} MB")
        try:
            return {name: archive.read(name) for name in archive.namelist()}
        except zlib.error as error:
            raise BadZipFile(error) from None
