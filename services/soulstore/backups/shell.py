"""What an archive holds beside the soul: the shell's history, plugins, and what they stored."""

from dataclasses import dataclass, field
from pathlib import Path

from services.soulstore.backups.manifest import HISTORY, MANIFEST, PLUGINS, STORAGE
from services.soulstore.backups.parcel import LONGEST_NAME, Parcel
from services.soulstore.backups.plugin_storage import packed
from shared.files import read_plain
from shared.home import Home

MOST_HISTORY_BYTES = 100 * 2**20
_MOST_PLUGIN_BYTES = 256 * 2**10
_MOST_PLUGINS = 200


@dataclass
class Shell:
    history: bytes | None = None  # a git bundle
    plugins: dict[str, bytes] = field(default_factory=dict)
    storage: bytes | None = None
    left_out: list[str] = field(default_factory=list)  # each with its cause

    def members(self) -> dict[str, bytes]:
        plugins = {f"{PLUGINS}/{name}": content for name, content in self.plugins.items()}
        others = {HISTORY: self.history, STORAGE: self.storage}
        return plugins | {name: content for name, content in others.items() if content}


def shell_of(home: Home) -> Shell:
    shell = gather(home.history, home.plugins)
    try:
        shell.storage = packed(home.plugin_storage, shell.left_out)
    except OSError as error:
        shell.left_out.append(f"the plugins' storage ({error.strerror})")
    return shell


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
    return Shell(parcel.read_beside(HISTORY), plugins, parcel.read_beside(STORAGE))


def _is_plugin(name: str) -> bool:
    """Any other name could make an import refuse the archive, or take this folder for the soul."""
    is_plain = name.isprintable() and "\\" not in name and len(name.encode()) <= LONGEST_NAME
    return is_plain and name.endswith(".py") and not name.startswith(".")
