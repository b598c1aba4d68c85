"""The jobs of a workspace, and what their results say to the model."""

import json
import shutil
import signal
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath

from services.sandbox.runner import Job
from services.sandbox.workspaces import clerk
from shared.messages.plugins import Told
from shared.messages.sandbox import JobResult
from shared.messages.workspace import COMMAND_SECONDS
from shared.tokens import clip_middle

_MEMORY_MB = 512
_OUTPUT_TOKENS = 4000
_CLERK_SECONDS = 20
_STEM_BYTES, _SUFFIX_BYTES = 120, 20
_NO_ROOM = (
    "The workspace or TMPDIR is full, and nothing can be written in a full workspace. "
    "Delete files in a command of its own; or the person can clear it with /workspace."
)


def shell_job(command: str) -> Job:
    return Job(
        # Other jobs can see a command line, but not its input.
        (shutil.which("bash", path="/usr/bin:/bin") or "sh", "-c", 'eval "$(cat)"', "shell"),
        stdin=command.encode(),
        seconds=COMMAND_SECONDS,
        memory_mb=_MEMORY_MB,
        wants_changes=False,
    )


def clerk_job(
    action: Callable[..., str], *arguments: object, files: Mapping[str, bytes] | None = None
) -> Job:
    return Job(
        ("python", clerk.__file__),
        files or {},
        stdin=json.dumps([action.__name__, *arguments]).encode(),
        seconds=_CLERK_SECONDS,
        wants_changes=action is clerk.fetch,
        forked=True,
    )


def told_by_shell(result: JobResult) -> Told:
    """A command that fails has still run, and may have changed things."""
    if result.ending == "not run":
        return told_by_clerk(result)
    output = clip_middle(result.output, _OUTPUT_TOKENS).rstrip()
    if result.ending == "time":
        ending = f"[Killed after {COMMAND_SECONDS} seconds.]"
    elif result.ending == "memory":
        ending = f"[Killed: over {_MEMORY_MB} MB of memory, or too many processes.]"
    elif result.ending == "disk" or result.status in (-signal.SIGXFSZ, 128 + signal.SIGXFSZ):
        ending = f"[{_NO_ROOM}]"
    else:
        ending = f"[Exit status {result.status}.]" if result.status else ""
    return Told(text=f"{output}\n{ending}".strip("\n"))


def told_by_clerk(result: JobResult) -> Told:
    if result.ending == "exited":
        return Told(text=result.output.rstrip("\n"), failed=not result.succeeded)
    why = f"That could not be done: {result.output or f'it took too much {result.ending}'}."
    return Told(text=_NO_ROOM if result.ending == "disk" else why, failed=True)


def safe_name(name: str) -> str:
    """One part of a path, which needs no quotes in a shell and is no option."""
    letters = unicodedata.normalize("NFC", name.replace("\\", "/").rpartition("/")[2])
    plain = "".join(
        each if each in ".-" or unicodedata.category(each)[0] in "LMN" else "_" for each in letters
    )
    path = PurePosixPath(plain.lstrip(".-") or "file")
    stem, suffix = path.stem.encode()[:_STEM_BYTES], path.suffix.encode()[:_SUFFIX_BYTES]
    return (stem + suffix).decode(errors="ignore")
