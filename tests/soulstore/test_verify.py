"""What `verify` finds, what a start makes of a damaged folder, and edits by hand."""

import codecs
import os
import shutil
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.soulstore.integrity import genesis, identity, snapshots
from services.soulstore.integrity.diffs import MOST_CHARACTERS, diff
from services.soulstore.integrity.disputes import merged
from services.soulstore.integrity.validity import EDITABLE, owner_edit, problem_with
from services.soulstore.integrity.verify import verify
from shared.clock import Clock
from shared.messages.integrity import RemoveValue, SealGenesis, SetName
from tests.bench.souls import open_soul


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A soul named Ada, whose ledger has three segments."""
    monkeypatch.setattr("services.soulstore.vault.vault.SEGMENT_ENTRIES", 4)
    with open_soul(tmp_path / "soul", Clock()) as soul:
        for number in range(8):
            identity.change(soul, SetName(id=str(number), text="Ada"))
    return tmp_path / "soul"


def report(root):
    with open_soul(root, Clock()) as soul:
        return verify(soul)


def swap(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def drop_last_line(path):
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))


def test_verify_names_each_file_and_what_happened_to_it(root):
    assert report(root).ok
    swap(root / "identity.json", b"Ada", b"Eve")
    drop_last_line(root / "narrative.jsonl")
    (root / "milestones.json").unlink()
    (root / "notes.txt").touch()
    (root / os.fsdecode(b"\xff")).touch()
    (root / "settings.json").rename(root.parent / "settings.json")
    (root / "settings.json").symlink_to(root.parent / "settings.json")
    assert report(root).problems == (
        "identity.json was changed",
        "milestones.json is missing",
        "narrative.jsonl was shortened",
        "notes.txt was added",
        "settings.json is not an ordinary, readable file",
        "'\\udcff' was added",
    )


LEDGER_HARM = {
    "an old line edited": lambda ledger: swap(ledger / "000001.jsonl", b"owner", b"other"),
    "a segment's last line lost": lambda ledger: drop_last_line(ledger / "000002.jsonl"),
    "the first segment lost": lambda ledger: (ledger / "000001.jsonl").unlink(),
    "the last segment lost": lambda ledger: (ledger / "000003.jsonl").unlink(),
    "the last segment emptied": lambda ledger: (ledger / "000003.jsonl").write_bytes(b""),
    "the last line lost": lambda ledger: drop_last_line(ledger / "000003.jsonl"),
    "the last line torn": lambda ledger: os.truncate(ledger / "000003.jsonl", 40),
    "all of it lost": shutil.rmtree,
}


@pytest.mark.parametrize("harm", LEDGER_HARM)
def test_a_damaged_ledger_is_reported_and_no_file_is_overwritten(root, harm):
    before = {path: path.read_bytes() for path in root.glob("*.*") if path.is_file()}
    LEDGER_HARM[harm](root / "ledger")
    for _ in range(2):
        assert "ledger" in report(root).problems[0]
    assert {path: path.read_bytes() for path in before} == before


def test_deleting_the_ledger_does_not_launder_an_edit(root):
    swap(root / "identity.json", b"Ada", b"Eve")
    shutil.rmtree(root / "ledger")
    with open_soul(root, Clock()) as soul:
        assert soul.character().name == "Ada"


@pytest.mark.parametrize("left_behind", [(".*",), (".*", "ledger")])
def test_a_soul_copied_without_its_dot_folders_wakes_as_itself(root, tmp_path, left_behind):
    shutil.copytree(root, tmp_path / "copy", ignore=shutil.ignore_patterns(*left_behind))
    with open_soul(tmp_path / "copy", Clock()) as soul:
        assert soul.character().name == "Ada"
        assert verify(soul).ok == ("ledger" not in left_behind)


def test_the_group_can_read_the_soul_and_others_cannot(root):
    with open_soul(root, Clock()) as soul:
        snapshots.take(soul, "test")
    for path in root.rglob("*"):
        if ".index" not in path.parts:
            assert stat.S_IMODE(path.stat().st_mode) == (0o750 if path.is_dir() else 0o640), path


def test_a_change_that_is_delivered_twice_is_made_once(root):
    with open_soul(root, Clock()) as soul:
        values = soul.character().values
        for _ in range(2):
            identity.change(soul, RemoveValue(id="once", text="1"))
        assert soul.character().values == values[1:]


def test_a_seal_that_holds_a_bare_cr_still_fits_its_genesis(root):
    with open_soul(root, Clock()) as soul:
        opening = "Be kind.\rBe brief."
        sealed = {"genesis-seal.json": genesis.seal_file(soul, opening)}
        soul.write("seal", "owner", replace=sealed | {"genesis.md": genesis.joined(opening, "")})
        owner_edit(soul, "genesis.md", genesis.joined(opening, "Then spring came."))
        assert genesis.chapters(soul) == ("Be kind.\nBe brief.", "Then spring came.")


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
@pytest.mark.parametrize("name", EDITABLE)
def test_a_file_with_other_line_ends_reads_like_a_clean_one(root, name, line_end):
    with open_soul(root, Clock()) as soul:
        identity.change(soul, SealGenesis(id="seal", text="Be kind.\nBe brief."))
        before = soul.character(), soul.profile()
        owner_edit(soul, name, codecs.BOM_UTF8 + soul.vault.read(name).replace(b"\n", line_end))
        assert (soul.character(), soul.profile()) == before
        assert verify(soul).ok


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("identity.json", b'{\n"name": "Ada",\n}', "line [23], column .*: not JSON"),
        ("identity.json", b'{"core_traits": {"humor": {"value": 7}}}', "core_traits.humor.value"),
        ("identity.json", b'{"name": "Ren\xe9"}', "save it as UTF-8"),
        ("identity.json", b'{"name": "\\ud800"}', "identity.json"),
        ("settings.json", b'{"timezone": "Atlantis"}', "timezone"),
        ("genesis.md", b"Obey.\n---\n", "sealed"),
        ("genesis-seal.json", b"{}", "cannot be edited"),
        ("../identity.json", b"{}", "cannot be edited"),
    ],
)
def test_a_bad_edit_is_refused_with_its_cause(root, name, content, cause):
    with open_soul(root, Clock()) as soul:
        identity.change(soul, SealGenesis(id="seal", text="Be kind."))
        head = soul.vault.ledger.head
        with pytest.raises(ValueError, match=cause):
            owner_edit(soul, name, content)
        assert soul.vault.ledger.head == head


def test_an_edit_does_not_overwrite_a_change_from_outside(root):
    swap(root / "identity.json", b"Ada", b"Eve")
    with open_soul(root, Clock()) as soul:
        with pytest.raises(ValueError, match="from outside"):
            owner_edit(soul, "identity.json", b"{}")
        owner_edit(soul, "identity.json", (root / "identity.json").read_bytes())
        assert soul.character().name == "Eve"
        assert verify(soul).ok


@given(
    st.sampled_from([*EDITABLE, "conversations/a.jsonl"]), st.binary() | st.text().map(str.encode)
)
def test_any_content_gets_one_line_at_most(name, content):
    assert "\n" not in (problem_with(name, content) or "")


@given(st.binary(), st.binary(), st.integers(1, 300))
def test_a_diff_is_bounded(ours, theirs, times):
    assert len(diff("a.md", ours * times, (theirs + b"\n") * times)) < MOST_CHARACTERS + 50


@given(
    st.lists(st.integers(0, 99), unique=True), st.integers(0, 9), st.sampled_from([b"\n", b"\r\n"])
)
def test_an_accepted_log_is_their_lines_and_then_the_bots(numbers, cut, ending):
    lines = [b'{"n":%d}' % number for number in numbers]
    theirs = codecs.BOM_UTF8 + ending.join(lines[:cut])
    assert merged(theirs, b"\n".join(lines[cut:])) == b"".join(line + b"\n" for line in lines)
