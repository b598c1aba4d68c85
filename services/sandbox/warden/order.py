"""What the runner and a warden tell each other, as tuples that `marshal` carries."""

from typing import NamedTuple

Change = tuple[str, str, bytes]  # the fields of `FileChange`


class Order(NamedTuple):
    command: tuple[str, ...]
    forked: bool
    files: dict[str, bytes]
    stdin: bytes
    seconds: float
    memory: int  # bytes
    disk: int
    wants_changes: bool
    niceness: int
    temp: str  # where the jobs' folders are made
    uid: int | None  # its own, in a container
    workspace: tuple[str, int | None, int, bool] | None  # what `Workspace` is made of


class Report(NamedTuple):
    ending: str
    status: int | None = None
    output: str = ""
    changes: tuple[Change, ...] = ()
    used: int | None = None
