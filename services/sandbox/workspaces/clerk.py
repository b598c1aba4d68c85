"""Runs as a job in a workspace, with the standard library alone, and moves files in and out.

Files come and go through TMPDIR. It prints its answer; or why it has none, and exits with 1.
"""

import json
import os
import shutil
import sys
from itertools import count
from pathlib import Path
from typing import Any

CONTENT = "content"
_INBOX = "inbox"
_LISTED = 20


def write(path: str) -> str:
    _copy(_tray() / CONTENT, _inside(path))
    return "Written."


def stow(name: str) -> str:
    content, wanted = (_tray() / CONTENT).read_bytes(), Path(_INBOX, name)
    others = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
    path = wanted
    while os.path.lexists(path):
        if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
            return str(path)
        path = next(others)
    _copy(_tray() / CONTENT, _inside(str(path)))
    return str(path)


def lay_out(folder: str) -> str:
    if (name := Path(folder).name) in ("", ".."):
        sys.exit("That is not a folder in the workspace.")
    target = _inside(str(Path(folder).parent)) / name  # a link there is replaced, not followed
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    target.mkdir(parents=True)
    for source in filter(Path.is_file, _tray().rglob("*")):
        _copy(source, target / source.relative_to(_tray()))
    return "Laid out."


def fetch(path: str, most: int | None) -> str:
    """Answers with where it is. Without `most`, that is all."""
    if not (source := _inside(path)).is_file():
        sys.exit("There is no such file. To send a folder, zip it first.")
    if most is not None:
        if not (size := source.stat().st_size):
            sys.exit("That file is empty.")
        if size > most:
            sys.exit(f"That file is larger than {most // 2**20} MB. Compress or split it.")
        shutil.copyfile(source, _tray() / CONTENT)
    return str(source)


def survey() -> str:
    found, used = [], 0
    for folder, _, names in os.walk("."):
        for path in (Path(folder, name) for name in names):
            try:
                facts = path.lstat()
            except OSError:  # a command may be running
                continue
            used += facts.st_size
            if not str(path).startswith(".cache/"):
                found.append((facts.st_mtime, _legible(path), facts.st_size))
    newest = [entry[1:] for entry in sorted(found, reverse=True)[:_LISTED]]
    return json.dumps({"newest": newest, "files": len(found), "used": used})


def _legible(path: Path) -> str:
    return "".join(each if each.isprintable() else "?" for each in str(path)[-100:])


def _tray() -> Path:
    return Path(os.environ["TMPDIR"])


def _inside(path: str) -> Path:
    real = Path(os.path.realpath(path.removeprefix("~/")))
    if not real.is_relative_to(Path.cwd()):
        sys.exit("That path leads out of the workspace.")
    return real


def _copy(source: Path, target: Path) -> None:
    """A script gets its mode here, since `chmod` does nothing without Docker."""
    content = source.read_bytes()
    mode = 0o755 if content.startswith(b"#!") else 0o644
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".tmp-{os.urandom(4).hex()}")
    try:
        draft.touch(mode, exist_ok=False)
        draft.write_bytes(content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


if __name__ == "__main__":
    actions: dict[str, Any] = {f.__name__: f for f in (write, stow, lay_out, fetch, survey)}
    action, *arguments = json.load(sys.stdin)
    try:
        sys.stdout.write(actions[action](*arguments))
    except (OSError, ValueError) as error:
        sys.exit(f"That did not work: {getattr(error, 'strerror', None) or error}.")
