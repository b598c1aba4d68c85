"""A worker's private folder: its code, and a home that holds nothing of the other services."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from shared.confinement.sight import link_code
from shared.home import Home
from shared.releases import Overlay
from shared.shell import COGNITION, ROOT
from shared.streams import Service

_HEALTH_BYTES = 4096
# However the launcher ends, the pipe closes. Then this kills the worker's group and tidies up.
_UNDERTAKER = 'read group && { read _; kill -s KILL -- "-$group"; }; rm -rf -- "$0"'


class Quarters:
    def __init__(self, password: str, overlay: Overlay | None) -> None:
        folder = Path(tempfile.mkdtemp(prefix="metabot-worker-"))
        self.folder, self.code, self.scratch = folder, folder / "code", folder / "tmp"
        self.home = Home(folder / "home")
        self._undertaker = subprocess.Popen(
            ["/bin/sh", "-c", _UNDERTAKER, folder],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.environ.get("PATH", os.defpath)},
            process_group=0,  # the supervisor kills the launcher's
            bufsize=0,
        )
        try:
            for each in (self.code, self.scratch, self.home.keys, self.home.run):
                each.mkdir(parents=True)
            self.home.password(Service.COGNITION).write_text(password)
            self._lay_out(overlay)
        except OSError:
            self.clear()
            raise

    def house(self, group: int) -> None:
        assert self._undertaker.stdin
        self._undertaker.stdin.write(f"{group}\n".encode())

    def clear(self) -> None:
        self._undertaker.communicate()

    def health(self, instance: str) -> tuple[int, bytes] | None:
        """When the worker last wrote, and what. A link fails to open, and a pipe to `pread`."""
        with suppress(OSError):
            file = os.open(self.home.health(instance), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                return os.fstat(file).st_mtime_ns, os.pread(file, _HEALTH_BYTES, 0)
            finally:
                os.close(file)
        return None

    def _lay_out(self, overlay: Overlay | None) -> None:
        link_code(self.code)
        if not overlay:
            return
        (self.code / "services").unlink()
        shutil.copytree(
            ROOT / COGNITION, self.code / COGNITION, ignore=shutil.ignore_patterns("__pycache__")
        )
        shutil.copy(ROOT / "services/__init__.py", self.code / "services")
        for name, text in overlay.under(COGNITION).items():
            path = self.code / name
            path.unlink(missing_ok=True)
            if text is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())
