"""Where things lie under METABOT_HOME. In Compose, each folder is a volume."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    root: Path

    @property
    def soul(self) -> Path:
        return self.root / "soul"

    @property
    def egress(self) -> Path:
        return self.root / "egress"

    @property
    def redis(self) -> Path:
        return self.root / "redis"

    @property
    def keys(self) -> Path:
        return self.root / "keys"

    @property
    def run(self) -> Path:
        return self.root / "run"

    def password(self, service: str) -> Path:
        return self.keys / service

    def health(self, instance: str) -> Path:
        """Rewritten every few seconds: `ok`, or one problem a line."""
        return self.run / f"{instance}.health"
