"""What an archive holds beside the soul: the shell's history and the owner's plugins."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from services.soulstore.backups.manifest import HISTORY, MANIFEST, PLUGINS
from services.soulstore.backups.parcel import LONGEST_NAME, Parcel

MOST_HISTORY_BYTES = 100 * 2**20
_MOST_PLUGIN_BYTES = 256 * 2**10
_MOST_PLUGINS = 200


@dataclass
class Shell:
    history: bytes | None = None  # a git bundle
    plugins: dict[str, bytes] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # each with its cause

    def members(self) -> dict[str, bytes]:
        plugins = {f"{PLUGINS}/{name}": content for name, content in self.plugins.items()}
        return plugins | ({HISTORY: self.history} if self.history else {})


def gather(history: Path, plugins: Path) -> Shell:
    """Nothing that is wrong with either may keep the soul from its backup."""
    shell = Shell()

    def take(path: Path, most: int) -> bytes | None:
        try:
            return read_plain(path, most)
        except FileNotFoundError:
            pass
        except OSError as error:
            shell.left_out.append(f"{path.name} ({error.strerror})")
        return None

    shell.history = take(history, MOST_HISTORY_BYTES)
    try:
        names = sorted(path.name for path in plugins.iterdir() if _is_plugin(path.name))
    except OSError as error:
        if not isinstance(error, FileNotFoundError):
            shell.left_out.append(f"the plugins folder ({error.strerror})")
        return shell
    if names[_MOST_PLUGINS:]:
        shell.left_out.append(f"all plugins after the first {_MOST_PLUGINS}")
    for name in names[:_MOST_PLUGINS]:
        if (content := take(plugins / name, _MOST_PLUGIN_BYTES)) is not None:
            shell.plugins[name] = content
    return shell


def shell_in(parcel: Parcel) -> Shell:
    """What lies beside a soul that no archive describes may be anything, and is not taken."""
    if parcel.read_beside(MANIFEST) is None:
        return Shell()
    names = filter(_is_plugin, parcel.names_beside(PLUGINS))
    plugins = {name: parcel.read_beside(f"{PLUGINS}/{name}") or b"" for name in names}
    return Shell(parcel.read_beside(HISTORY), plugins)


def read_plain(path: Path, most: int) -> bytes:
    if not stat.S_ISREG(path.lstat().st_mode):
        raise OSError(0, "not a plain file", str(path))
    careful = os.O_NOFOLLOW | os.O_NONBLOCK  # it may have been swapped since
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | careful)) as file:
        size = os.fstat(file.fileno()).st_size
        if size > most:
            raise OSError(0, f"over {most / 2**20:g} MB", str(path))
        return file.read(size)


def _is_plugin(name: str) -> bool:
    """Any other name could make an import refuse the archive, or take this folder for the soul."""
    is_plain = name.isprintable() and "\\" not in name and len(name.encode()) <= LONGEST_NAME
    return is_plain and name.endswith(".py") and not name.startswith(".")
