"""The two jobs of a plugin: describing it, and calling it."""

import json
from pathlib import Path

from services.sandbox.plugins import host
from services.sandbox.plugins.answers import A, read_answer
from services.sandbox.runner import Job
from shared.messages.sandbox import JobResult

SECONDS = 10
MEMORY_MB, DISK_MB = 256, 16
_HOST = Path(host.__file__).read_bytes()


def job_for(name: str, code: bytes, call: host.Json | None = None) -> Job:
    """Without a call, it describes the plugin."""
    file = f"plugins/{name}.py"
    request = {"file": file, "call": call} if call else {"file": file}
    return Job(
        command=("python", "host.py"),
        files={"host.py": _HOST, file: code},
        stdin=json.dumps(request).encode(),
        seconds=SECONDS,
        memory_mb=MEMORY_MB,
        disk_mb=DISK_MB,
        forked=True,
    )


def answer_in(result: JobResult, kind: type[A]) -> A:
    match result.ending:
        case "time":
            return kind(error=f"it ran for more than {SECONDS} seconds")
        case "memory" | "disk":
            return kind(error=f"it used too much {result.ending}")
    written = (change.content for change in result.changes if change.path == host.ANSWER)
    return read_answer(kind, next(written, None))
