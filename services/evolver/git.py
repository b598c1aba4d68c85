"""Git's plumbing on a bare repository. Nothing is ever checked out, so no hook or filter runs."""

import asyncio
import io
import os
import tarfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from services.evolver.soul_guard import Changes, changes_between
from shared.shell import Tree

_SCRATCH = "refs/scratch/latest"
_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
_SETTINGS = ("-c", "core.fsync=all", "-c", "gc.auto=0", "-c", "transfer.fsckObjects=true")


class GitFailed(Exception):
    pass


class Git:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._lock = asyncio.Lock()
        for stale in folder.rglob("*.lock"):  # of a git that died with an earlier evolver
            stale.unlink()

    async def __call__(self, *arguments: str, stdin: bytes = b"") -> bytes:
        async with self._lock:
            process = await asyncio.create_subprocess_exec(
                *("git", f"--git-dir={self._folder}", *_SETTINGS, *arguments),
                cwd=self._folder.parent,
                env=_ENVIRONMENT | {"PATH": os.environ["PATH"]},
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
            )
            output, complaint = await asyncio.shield(process.communicate(stdin))
        if process.returncode:
            last = complaint.decode(errors="replace").strip().rpartition("\n")[2]
            raise GitFailed(f"git {arguments[0]}: {last[:200]}")
        return output

    async def init(self) -> None:
        await self("init", "--bare", "--quiet", "--template=", "--initial-branch=main")

    async def commit(
        self,
        parent: str | None,
        changes: Changes,
        message: str,
        at: datetime,
        *,
        whole: bool = False,
    ) -> str:
        """With `whole`, `changes` is the entire tree. No branch moves."""
        script = [
            f"reset {_SCRATCH}\ncommit {_SCRATCH}\nmark :1\n".encode(),
            f"committer metabot <metabot@localhost> {int(at.timestamp())} +0000\n".encode(),
            _data(message.replace("\0", "").encode()),
            f"from {parent}\n".encode() if parent else b"",
            b"deleteall\n" * whole,
        ]
        for path, content in changes.items():
            if content is None:
                script.append(f"D {path}\n".encode())
            else:
                script += [f"M 100644 inline {path}\n".encode(), _data(content)]
        stream = b"".join([*script, b"\nget-mark :1\n"])
        return (await self("fast-import", "--quiet", "--force", stdin=stream)).decode().strip()

    async def tree(self, commit: str) -> Tree:
        with tarfile.open(
            fileobj=io.BytesIO(await self("archive", "--end-of-options", commit))
        ) as tar:
            opened = ((each.name, tar.extractfile(each)) for each in tar if each.isfile())
            return {name: file.read() for name, file in opened if file}

    async def diff(self, parent: str, commit: str) -> bytes:
        options = ("--patch", "--text", "--full-index", "--no-renames", "--end-of-options")
        return await self("diff-tree", *options, parent, commit)

    async def merged(self, onto: Tree, parent: str, commit: str) -> Tree | None:
        """`onto` with the changes of `commit`; None on a conflict."""
        base, merged = await self.tree(parent), dict(onto)
        for path, wanted in changes_between(base, await self.tree(commit)).items():
            if onto.get(path) not in (base.get(path), wanted):  # both sides changed it
                versions = onto.get(path), base.get(path), wanted
                if (wanted := await self._merge_file(*versions)) is None:
                    return None
            if wanted is None:
                merged.pop(path, None)
            else:
                merged[path] = wanted
        return merged

    async def _merge_file(self, *versions: bytes | None) -> bytes | None:
        with TemporaryDirectory() as folder, suppress(GitFailed):
            paths = [Path(folder, str(number)) for number in range(len(versions))]
            for path, content in zip(paths, versions, strict=True):
                if content is None:
                    return None
                path.write_bytes(content)
            return await self("merge-file", "--stdout", *map(str, paths))
        return None


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
