import hashlib
import json

from hypothesis import given
from hypothesis import strategies as st

from services.soulstore.integrity.verify import verify
from shared.clock import Clock
from shared.soul_format.fingerprint import Fingerprint
from shared.soul_format.layout import CORE
from tests.bench.souls import open_soul

PLAIN = dict(zip(CORE, (b"# G\n\n---\n", b"{}\n", b'{"version": 1}', b"{}\n"), strict=True))
vitals = st.dictionaries(st.text(), st.none() | st.text() | st.floats(0, 1) | st.integers())


def on_disk(root):
    return {name: (root / name).read_bytes() for name in CORE}


def test_it_is_the_originals_composite():
    assert Fingerprint.of(PLAIN).hash == (
        "9fc674be235b0a7acba3a0238e423d6955f031ab3cec652057df946e8c9cdbb9"
    )


@given(vitals)
def test_storing_it_changes_neither_it_nor_vitals_that_hold_it(fields):
    before = PLAIN | {"vitals.json": json.dumps(fields).encode()}
    fingerprint = Fingerprint.of(before)
    stamped = fingerprint.put_into(before["vitals.json"])
    assert Fingerprint.of(PLAIN | {"vitals.json": stamped}) == fingerprint
    assert Fingerprint.stored_in(stamped) == fingerprint
    restyled = json.dumps(json.loads(stamped), indent=7).encode()
    assert fingerprint.put_into(restyled) == restyled


@given(st.sets(st.sampled_from(CORE)))
def test_the_diff_names_what_changed_or_all_four_if_it_cannot_know(changed):
    stored = Fingerprint.of(PLAIN)
    now = Fingerprint.of(PLAIN | dict.fromkeys(changed, b'{"version": 1, "mood": "odd"}'))
    assert set(now.changed_since(stored)) == changed
    assert now.changed_since(Fingerprint(stored.hash, {})) == (list(CORE) if changed else [])


def test_a_write_and_its_fingerprint_are_one_commit(tmp_path):
    with open_soul(tmp_path, Clock()) as soul:
        entries = soul.vault.ledger.seq
        soul.write("test", "test", replace={"identity.json": b'{"name": "Ada"}'})
        assert soul.vault.ledger.seq == entries + 1
    contents = on_disk(tmp_path)
    rest = json.loads(contents["vitals.json"])
    composite, each = rest.pop("identity_fingerprint"), rest.pop("identity_file_hashes")
    contents["vitals.json"] = json.dumps(rest, indent=2).encode()
    assert each == {f"soul/{n}": hashlib.sha256(c).hexdigest() for n, c in contents.items()}
    assert composite == hashlib.sha256(":".join(each.values()).encode()).hexdigest()


def test_files_written_into_another_soul_keep_their_bytes(tmp_path):
    with open_soul(tmp_path / "old", Clock()):
        contents = on_disk(tmp_path / "old")
    contents["vitals.json"] = json.dumps(json.loads(contents["vitals.json"])).encode()
    with open_soul(tmp_path / "new", Clock()) as soul:
        soul.write("import", "test", replace=contents)
        assert verify(soul).ok
    assert on_disk(tmp_path / "new") == contents


def test_verify_notices_a_stale_fingerprint(tmp_path):
    with open_soul(tmp_path, Clock()) as soul:
        soul.vault.commit("test", "test", replace={"identity.json": b"{}"})
        assert "does not match identity.json" in str(verify(soul))
