"""The shell's history: stock code, evolutions on top of it, and the bundle that holds them."""

import asyncio
import hashlib
from datetime import datetime

from services.evolver.git import Git
from services.evolver.records import Evolution, RecordBook, Records
from services.evolver.soul_guard import changes_between
from shared.files import replace_file
from shared.home import Home
from shared.releases import Overlay, Release
from shared.shell import COGNITION, Tree, digest_of, is_evolvable, stock_id, stock_tree

_RECORDS = "records.json"
_SUBJECT_LENGTH = 60


class History:
    def __init__(self, home: Home, book: RecordBook) -> None:
        self._home, self._book = home, book
        self.git = Git(home.evolver / "shell.git")

    async def commit_stock(self, now: datetime) -> str:
        await self.git.init()
        parent, message = self._book.records.stock_commit, f"Install stock code {stock_id()}"
        return await self.git.commit(parent, stock_tree(), message, now, whole=True)

    async def commit(self, evolution: Evolution, parent: str, after: Tree, now: datetime) -> None:
        """Notes the commit in `evolution`."""
        changes = changes_between(await self.git.tree(parent), after)
        subject = " ".join(evolution.goal.split())[:_SUBJECT_LENGTH]
        message = f"Evolution {evolution.number}: {subject}\n\n{evolution.goal}\n"
        commit = await self.git.commit(parent, changes, message, now)
        evolved = changes_between(stock_tree(), after)
        code = {path: content for path, content in evolved.items() if path.startswith(COGNITION)}
        digest = digest_of_diff(await self.git.diff(parent, commit))
        evolution.parent, evolution.commit = parent, commit
        evolution.digest, evolution.files = digest, list(changes)
        evolution.release = Release(
            id=commit[:12],
            evolution=evolution.number,
            stock=stock_id(),
            code=digest_of(code) if code else "",
        )

    async def diff(self, evolution: Evolution) -> bytes | None:
        if evolution.parent and evolution.commit:
            return await self.git.diff(evolution.parent, evolution.commit)
        return None

    async def overlay(self, commit: str) -> Overlay:
        changes = changes_between(stock_tree(), await self.git.tree(commit))
        texts = {path: None if c is None else c.decode() for path, c in changes.items()}
        return Overlay(files={path: text for path, text in texts.items() if is_evolvable(path)})

    async def tag_safety(self, evolution: Evolution, commit: str) -> str:
        name = f"safety/{evolution.number}"
        await self.git("update-ref", f"refs/tags/{name}", commit)
        return name

    async def publish(self, now: datetime) -> None:
        """Bring the refs and the bundle up to the records."""
        records, content = self._book.records.model_copy(deep=True), self._book.encode()
        if not records.head:
            return
        refs = {
            "heads/main": records.head,
            "heads/stock": records.stock_commit,
            "heads/records": await self.git.commit(None, {_RECORDS: content}, "Records", now),
        }
        for each in records.evolutions:
            refs[f"tags/evolution/{each.number}"] = each.commit
            refs[f"tags/safety/{each.number}"] = each.parent
        updates = "".join(f"update refs/{ref} {commit}\n" for ref, commit in refs.items() if commit)
        await self.git("update-ref", "--stdin", stdin=updates.encode())
        bundle = await self.git("bundle", "create", "--quiet", "-", "HEAD", "--branches", "--tags")
        await asyncio.to_thread(replace_file, self._home.history, bundle, 0o644)

    async def fetch_incoming(self) -> Records:
        """Raises `GitFailed` or `ValueError` if it is no history of a bot. No branch moves."""
        await self.git.init()
        source = str(self._home.incoming_history.absolute())
        options = ("--quiet", "--no-tags", "--prune")  # or an earlier import could pass for it
        await self.git("fetch", *options, source, "+refs/*:refs/incoming/*")
        stored = await self.git("cat-file", "blob", f"refs/incoming/heads/records:{_RECORDS}")
        records = Records.model_validate_json(stored)
        named = [
            records.stock_commit,
            *(c for e in records.evolutions for c in (e.parent, e.commit)),
        ]
        for commit in set(filter(None, named)):
            await self.git("cat-file", "-e", f"{commit}^{{commit}}")
        return records


def digest_of_diff(diff: bytes) -> str:
    return hashlib.sha256(diff).hexdigest()[:32]
