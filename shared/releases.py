"""Evolved code on its way to the workers. Evolver stores it, and guardian says which one runs."""

import re
from typing import Annotated

from pydantic import Field

from shared.messages.base import Value
from shared.shell import is_evolvable

RELEASE_KEYS = "release:*"
WORKERS_KEY = "cognition:workers"  # a hash of `WorkerReport`s by instance, which guardian empties
WIPE_MARK_KEY = "cognition:mark"  # by which a launcher knows that a wipe ended its worker
EVERY_WORKER = "*"

Instance = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]


def instance_name(setting: str) -> Instance:
    """As guardian knows it."""
    return re.sub(r"[^A-Za-z0-9_.-]", "_", setting)[:64]


class Release(Value):
    id: str  # its commit
    evolution: int
    stock: str  # the `stock_id` that it was made for. On any other it is not run
    code: str  # a digest of what it changes in cognition; empty if it changes only plugins

    @property
    def key(self) -> str:
        return RELEASE_KEYS.replace("*", self.id)


class Overlay(Value):
    """All that a release changes in the stock code. It is stored at the release's key."""

    files: dict[str, str | None]  # None: deleted

    def under(self, folder: str) -> dict[str, str | None]:
        """Whoever runs a release holds it against the allow-list once more."""
        return {
            p: text for p, text in self.files.items() if p.startswith(folder) and is_evolvable(p)
        }


class Death(Value):
    """A worker on evolved code that ended unasked, or had to be killed."""

    code: str
    how: Annotated[str, Field(pattern="^(start|crash|hang|memory)$")]
    in_a_row: int  # on this code, with no steady run between them


class WorkerReport(Value):
    """From a worker's launcher, when anything changes and every few seconds."""

    instance: Instance
    code: str  # the `Release.code` that its worker runs or is starting on; empty for stock
    is_ready: bool
    rss_mb: Annotated[float, Field(ge=0, le=1e10)]
    declined: str | None = None  # a `Release.code` that this launcher cannot or will not run
    death: Death | None = None  # the latest, until a worker has run steadily or on other code
    leaving: bool = False

    @property
    def name(self) -> str:
        return display_name("cognition", self.instance)


def display_name(service: str, instance: str) -> str:
    """A worker's container is known by its host name."""
    return instance if instance.startswith(service) else f"{service} {instance}"
