"""What confined code may read."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_PACKAGES = ("services", "shared", "plugins")
_SYSTEM = {
    "/": "usr bin sbin lib lib32 lib64 nix/store sys/devices/system/cpu",
    "/dev": "zero random urandom",
    "/proc": "self stat meminfo cpuinfo loadavg uptime filesystems",
    "/etc": "ld.so.cache alternatives passwd group nsswitch.conf hosts localtime timezone "
    "os-release mime.types fonts ssl/certs ssl/cert.pem ssl/openssl.cnf pki/tls/certs "
    "pki/tls/openssl.cnf pki/ca-trust crypto-policies ca-certificates",
}
_OF_PYTHON = "bin lib lib64 ssl share/zoneinfo pyvenv.cfg"  # a prefix may be all of ~/.local


def common() -> list[Path]:
    folders = _SYSTEM | dict.fromkeys((sys.prefix, sys.base_prefix), _OF_PYTHON)
    return [
        *(Path(folder, name) for folder, names in folders.items() for name in names.split()),
        *(Path(entry) for entry in sys.path if entry.endswith("-packages")),
        *(_ROOT / name for name in _PACKAGES),
    ]


def secrets() -> list[Path]:
    home = Path(os.environ.get("METABOT_HOME") or "~/.metabot").expanduser()
    checkout = [] if _ROOT.name.endswith("-packages") else [_ROOT, _ROOT / ".env"]
    return [home, *checkout, *filter(os.path.exists, [Path(".env")]), Path("/usr/local/etc")]


def link_code(folder: Path) -> None:
    """Makes `folder` a place on PYTHONPATH from which the bot's packages import."""
    for name in _PACKAGES:
        (folder / name).symlink_to(_ROOT / name)


def around(secrets: Iterable[Path], paths: Iterable[Path]) -> Iterator[Path]:
    """Landlock grants whole trees, so one that holds a secret is granted branch by branch."""
    hidden = {secret.resolve() for secret in secrets}
    above = {parent for secret in hidden for parent in secret.parents}
    waiting = [path.resolve() for path in paths]
    while waiting:
        path = waiting.pop()
        if path in hidden:
            continue
        if path not in above:
            yield path
        elif os.access(path, os.R_OK):
            waiting += (child for child in path.iterdir() if not child.is_symlink())
