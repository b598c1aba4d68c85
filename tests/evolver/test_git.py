from datetime import UTC, datetime

import pytest

from services.evolver.git import Git

NOW = datetime(2027, 3, 1, tzinfo=UTC)
BASE = {"a.py": b"1\n2\n3\n4\n5\n", "b.py": b"b\n"}
EVOLVED = {"a.py": b"one\n2\n3\n4\n5\n", "new.py": b"new\n"}


@pytest.mark.parametrize(
    ("upgraded", "merged"),
    [
        (BASE, EVOLVED),
        (EVOLVED, EVOLVED),
        (BASE | {"a.py": b"1\n2\n3\n4\nfive\n"}, EVOLVED | {"a.py": b"one\n2\n3\n4\nfive\n"}),
        (BASE | {"a.py": b"uno\n2\n3\n4\n5\n"}, None),
        (BASE | {"b.py": b"still needed\n"}, None),
        (BASE | {"new.py": b"another\n"}, None),
        ({"b.py": b"b\n"}, None),
    ],
)
async def test_an_evolution_is_merged_onto_an_upgrade_without_touching_a_file(
    tmp_path, monkeypatch, upgraded, merged
):
    monkeypatch.chdir(tmp_path)
    git = Git(tmp_path / "shell.git")
    await git.init()
    parent = await git.commit(None, BASE, "Stock", NOW)
    commit = await git.commit(parent, EVOLVED | {"b.py": None}, "data 1\n\0D a.py", NOW)
    assert await git.merged(upgraded, parent, commit) == merged
    assert [path.name for path in tmp_path.iterdir()] == ["shell.git"]
