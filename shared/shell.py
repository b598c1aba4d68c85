"""The code that came with this installation, and which parts of it evolution may change."""

import functools
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

Tree = Mapping[str, bytes]  # files by their paths from the root

ROOT = Path(__file__).parents[1]
COGNITION, CORE, PLUGINS = "services/cognition/", "services/cognition/core/", "plugins/"
TESTS = ("tests/cognition/", "tests/plugins/")
_SHIPPED = ("services/", "shared/", PLUGINS, *TESTS)

_NAME = r"[A-Za-z0-9_]{1,60}"
_OF_COGNITION = re.compile(rf"{COGNITION}({_NAME}/){{0,5}}{_NAME}\.(py|md|txt|json|toml)")
_PLUGIN = re.compile(rf"{PLUGINS}[a-z][a-z0-9_]{{0,31}}\.py")
_TEST = re.compile(rf"({'|'.join(TESTS)})test_{_NAME}\.py")
# `core.py` could pass for the folder, and the others are run without being imported.
_RESERVED = {"conftest", "core", "sitecustomize", "usercustomize", "__pycache__"}


def stock_tree() -> dict[str, bytes]:
    paths = (path for folder in _SHIPPED for path in (ROOT / folder).rglob("*"))
    names = ["tests/__init__.py", *(str(p.relative_to(ROOT)) for p in paths if p.is_file())]
    return {
        name: (ROOT / name).read_bytes()
        for name in sorted(names)
        if "/." not in name and "__pycache__" not in name
    }


@functools.cache
def stock_id() -> str:
    """Changes with every upgrade."""
    return digest_of(stock_tree())


def digest_of(files: Mapping[str, bytes | None]) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(repr((name, None if content is None else len(content))).encode())
        digest.update(content or b"")
    return digest.hexdigest()[:16]


def is_evolvable(path: str) -> bool:
    """The allow-list of code: cognition less its core, and plugins."""
    parts = {part.partition(".")[0].lower() for part in path.split("/")}
    return bool(_OF_COGNITION.fullmatch(path) or _PLUGIN.fullmatch(path)) and not parts & _RESERVED


def is_test(path: str) -> bool:
    return bool(_TEST.fullmatch(path))
