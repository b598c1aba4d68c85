"""`metabot soul edit`. The editor works on a copy, so the bot is not kept waiting."""

import hashlib
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from metabot.deployments.base import in_foreground
from metabot.problem import Problem
from metabot.soul.link import UNFIT, Link, agrees


def edit(link: Link, name: str) -> int:
    with tempfile.TemporaryFile() as fetched:
        if status := link.run("read", stdout=fetched, name=name):
            return status
        fetched.seek(0)
        before = fetched.read()
    draft = Path(tempfile.mkdtemp(prefix="metabot-edit-"), name)
    draft.write_bytes(before)
    status = 1
    try:
        status = _edit_until_taken(link, draft, before)
    finally:
        if status and draft.exists() and draft.read_bytes() != before:
            print(f"Your edit is kept in {draft}", file=sys.stderr)
        else:
            shutil.rmtree(draft.parent)
    return status


def _edit_until_taken(link: Link, draft: Path, before: bytes) -> int:
    basis = hashlib.sha256(before).hexdigest()
    while True:
        _open_editor(draft)
        if draft.read_bytes() == before:
            print("Nothing was changed.")
            return 0
        with draft.open("rb") as file:
            status = link.run("write", stdin=file, name=draft.name, basis=basis)
        if status != UNFIT or not agrees("Edit it again?"):
            return status


def _open_editor(draft: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    if in_foreground(["/bin/sh", "-c", f"{editor} {shlex.quote(str(draft))}"]):
        raise Problem(f"the editor `{editor}` failed, so nothing was changed; $EDITOR chooses it")
