"""Where things lie under METABOT_HOME. In Compose, each folder is a volume."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_IN_A_CONTAINER = Path("/var/lib/metabot")


@dataclass(frozen=True)
class Home:
    root: Path

    @property
    def soul(self) -> Path:
        return self.root / "soul"

    @property
    def backups(self) -> Path:
        """In Compose, the host's `./backups`."""
        return self.root / "backups"

    @property
    def blog(self) -> Path:
        """In Compose, the host's `./blog`."""
        return self.root / "blog"

    @property
    def egress(self) -> Path:
        return self.root / "egress"

    @property
    def guardian(self) -> Path:
        return self.root / "guardian"

    @property
    def evolver(self) -> Path:
        return self.root / "evolver"

    @property
    def history(self) -> Path:
        """The shell's history as one git bundle, which evolver replaces after each change."""
        return self.evolver / "history.bundle"

    @property
    def incoming_history(self) -> Path:
        """A bundle from a backup. Evolver takes it in place of its own history, and removes it."""
        return self.evolver / "incoming.bundle"

    @property
    def sandbox(self) -> Path:
        return self.root / "sandbox"

    @property
    def plugin_storage(self) -> Path:
        """Readable by all who may enter `sandbox`, which soulstore does for the backups."""
        return self.sandbox / "plugins" / "storage"

    @property
    def sandbox_home(self) -> Path:
        """Only in Compose: the volume that the sandbox sees in place of this whole folder."""
        return self.root / "sandbox-home"

    @property
    def plugins(self) -> Path:
        """The owner's own. In Compose, the host's `./my-plugins`."""
        return self.root / "plugins"

    @property
    def redis(self) -> Path:
        return self.root / "redis"

    @property
    def keys(self) -> Path:
        return self.root / "keys"

    @property
    def run(self) -> Path:
        return self.root / "run"

    def on_host(self, path: Path) -> str:
        """Where the operator finds the backups or blog folder, or a file in it."""
        is_shared = self.backups.is_mount() or self.blog.is_mount()
        in_compose = self.root == _IN_A_CONTAINER and is_shared
        return f"./{path.relative_to(self.root)}" if in_compose else str(path)

    def password(self, service: str) -> Path:
        return self.keys / service

    def health(self, instance: str) -> Path:
        """Renewed every few seconds: `ok`, or one problem a line."""
        return self.run / f"{instance}.health"

    def write_health(self, instance: str, report: bytes) -> None:
        path = self.health(instance)
        with suppress(OSError), path.open("r+b") as file:
            if file.read() == report:
                # Replacing it would wait for the disk, and a confined worker cannot touch it.
                os.pwrite(file.fileno(), report, 0)
                return
        with suppress(OSError):  # on a full disk the file goes stale, which reads as unhealthy
            self.run.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".draft")
            draft.write_bytes(report)
            draft.replace(path)
