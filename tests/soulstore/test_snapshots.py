import json
import shutil

import pytest

from services.soulstore.integrity import identity, snapshots
from services.soulstore.integrity.verify import verify
from shared.messages.integrity import AddChapter, SealGenesis, SetName
from shared.soul_format.layout import CORE
from shared.soul_format.seals import seal_of
from tests.bench.clock import MovableClock
from tests.bench.souls import open_soul


@pytest.fixture
def soul(tmp_path):
    with open_soul(tmp_path, MovableClock()) as soul:
        yield soul


def named(soul, name):
    identity.change(soul, SetName(id=f"name {name}", text=name))
    return snapshots.take(soul, "test")


def folders(soul):
    return sorted((soul.vault.root / "checkpoints").iterdir())


def test_the_newest_five_are_kept_even_when_the_clock_goes_back(soul):
    for name in "ABCDEFG":
        soul.clock.advance(-3600)
        named(soul, name)
    assert [each.name for each in snapshots.listed(soul)] == list("GFEDC")
    assert len(folders(soul)) == 5
    newest = folders(soul)[-1]
    manifest = json.loads((newest / "manifest.json").read_bytes())
    assert {path.name for path in newest.iterdir()} == {*CORE, "manifest.json"}
    assert manifest["fingerprint"]["hash"] == soul.fingerprint().hash
    assert manifest.keys() == {"id", "createdAt", "trigger", "fingerprint", "files"}
    assert verify(soul).ok


def test_none_is_taken_when_only_vitals_moved(soul):
    named(soul, "Ada")
    soul.write("heartbeat", "test", replace={"vitals.json": b'{"mood": "bright"}'})
    assert snapshots.take(soul, "test") is None


def test_only_verified_content_is_kept(soul):
    (soul.vault.root / "identity.json").write_text('{"name": "Eve"}')
    snapshots.take(soul, "test")
    assert b"Eve" not in (folders(soul)[0] / "identity.json").read_bytes()


def test_restoring_the_oldest_of_five_can_be_undone(soul):
    oldest, *_ = (named(soul, name) for name in "ABCDE")
    identity.change(soul, SetName(id="last", text="F"))
    before, entries = soul.fingerprint(), soul.vault.ledger.seq
    undo, _ = snapshots.restore(soul, oldest)
    assert (soul.character().name, soul.vault.ledger.seq) == ("A", entries + 1)
    snapshots.restore(soul, undo)
    assert (soul.character().name, soul.fingerprint()) == ("F", before)
    assert verify(soul).ok


def test_a_forged_snapshot_is_refused_although_its_manifest_agrees(soul):
    snapshot, forged = named(soul, "Ada"), b'{"name": "Eve"}'
    identity.change(soul, SetName(id="later", text="Bea"))
    [folder] = folders(soul)
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["files"]["soul/identity.json"] = seal_of("identity.json", forged).model_dump()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / "identity.json").write_bytes(forged)
    shutil.copytree(
        folder, soul.vault.root / ".verified/checkpoints" / snapshot, dirs_exist_ok=True
    )
    with pytest.raises(snapshots.Refused, match="damaged"):
        snapshots.restore(soul, snapshot)
    assert soul.character().name == "Bea"
    assert all(named(soul, name) for name in "CDEFG")


def test_a_restore_leaves_a_sealed_chapter_zero_alone(soul):
    identity.change(soul, AddChapter(id="chapter", text="We met."))
    before_the_seal = named(soul, "Ada")
    identity.change(soul, SealGenesis(id="seal", text="Be kind."))
    named(soul, "Bea")
    snapshots.restore(soul, before_the_seal)
    assert (soul.character().name, soul.character().chapter_zero) == ("Ada", "Be kind.")
    assert b"We met." in soul.vault.read("genesis.md")
    assert verify(soul).ok


def test_a_restore_cures_a_file_with_no_sound_copy_and_keeps_what_it_found(soul):
    snapshot = named(soul, "Ada")
    identity.change(soul, SetName(id="later", text="Bea"))
    for place in ("identity.json", ".verified/identity.json"):
        (soul.vault.root / place).write_text("garbled")
    _, kept = snapshots.restore(soul, snapshot)
    assert (soul.vault.root / kept / "identity.json").read_text() == "garbled"
    assert soul.character().name == "Ada"
    assert verify(soul).ok
