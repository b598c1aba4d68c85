"""Archives: what goes into one, what comes back out, and what is refused."""

import io
import json
import stat
import zipfile

import pytest

from services.soulstore.backups import archives, packing, parcel
from services.soulstore.backups.importing import Occupied, move_in
from services.soulstore.backups.life import is_newborn
from services.soulstore.backups.unpacking import unpack
from services.soulstore.documents import as_line
from services.soulstore.integrity.validity import owner_edit
from services.soulstore.integrity.verify import verify
from services.soulstore.memory.records import ExchangeRecord, Words
from services.soulstore.workload.days import close_days
from services.soulstore.workload.vitals import record_heartbeat
from shared.messages.guardian import RecordHeartbeat, Sample
from tests.bench.clock import MovableClock
from tests.bench.souls import open_soul

LOG = "conversations/2026-01.jsonl"
DAY = 24 * 3600
EVOLVED = b'{"timestamp":"2026-01-02T09:00:00Z","type":"evolution","summary":"","significance":3}\n'


@pytest.fixture
def clock():
    return MovableClock()


@pytest.fixture
def soul(tmp_path, clock):
    with open_soul(tmp_path / "soul", clock) as soul:
        talk(soul, "first", "my heron is called Quill")
        yield soul


@pytest.fixture
def newborn(tmp_path, clock):
    with open_soul(tmp_path / "newborn", clock) as soul:
        yield soul


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "backups"


def talk(soul, record, *said):
    words = [Words(id=1, text=text) for text in said]
    where = {"at": soul.clock.now(), "scope": "owner", "chat": "1"}
    line = as_line(ExchangeRecord(id=record, said=words, reply="Noted.", **where))
    soul.write("exchange", "gateway", append={LOG: line})


def members(surveyed):
    packing.pack(surveyed, file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def exported(soul):
    return members(packing.survey(soul))


def opened(contents):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return parcel.Parcel(file, lambda *_: None)


def bring(soul, contents, folder, replace=False):
    return move_in(soul, unpack(opened(contents)), folder, replace=replace)


def test_an_archive_holds_the_verified_content_and_the_ledger_once(soul):
    verified = soul.vault.read("identity.json")
    (soul.vault.root / "identity.json").write_text("{}")
    found = exported(soul)
    assert found["soul/identity.json"] == verified
    names = {*soul.vault.seals, "ledger/000001.jsonl"}
    assert set(found) == {"manifest.json", *(f"soul/{name}" for name in names)}


def test_writes_during_the_packing_stay_out_of_the_archive(soul, newborn, folder):
    surveyed, before = packing.survey(soul), dict(soul.vault.seals)
    talk(soul, "second", "later")
    owner_edit(soul, "identity.json", b'{"name": "Later"}')
    bring(newborn, members(surveyed), folder)
    assert newborn.vault.seals == before


def test_a_log_rewritten_during_the_packing_leaves_no_archive(soul, folder):
    surveyed = packing.survey(soul)
    soul.write("erase", "gateway", replace={LOG: b"{}\n"})
    with pytest.raises(packing.Rewritten):
        archives.add(folder, surveyed, "daily")
    assert list(folder.iterdir()) == []


def test_seven_are_kept_and_another_soul_rotates_none_of_them(soul, newborn, folder, clock):
    def back_up_for_nine_days(whom):
        for _ in range(9):
            clock.advance(DAY)
            yield archives.add(folder, packing.survey(whom), "daily")

    real, others = list(back_up_for_nine_days(soul)), list(back_up_for_nine_days(newborn))
    assert archives.archives(folder) == real[2:] + others[2:]


def test_holding_names_the_archives_with_a_record(soul, folder, clock):
    older = archives.add(folder, packing.survey(soul), "daily")
    talk(soul, "second", "later")
    clock.advance(DAY)
    newer = archives.add(folder, packing.survey(soul), "daily")
    assert archives.holding(folder, ["first"]) == (older.name, newer.name)
    assert archives.holding(folder, ["second", "third"]) == (newer.name,)
    assert archives.holding(folder, ["third"]) == ()
    older.write_bytes(older.read_bytes()[:-30])
    assert archives.holding(folder, ["third"]) == (older.name,)


def test_an_import_is_one_forward_entry(soul, newborn, folder):
    before = newborn.vault.ledger.seq
    assert bring(newborn, exported(soul), folder).archive is None
    assert newborn.vault.ledger.seq == before + 1
    assert verify(newborn).ok
    assert newborn.fingerprint() == soul.fingerprint()
    assert newborn.index.has("first")


def test_a_paired_newborn_is_not_living_and_keeps_its_owner(soul, newborn, folder):
    soul.change_profile("pair", "gateway", owner_id=1, access={2: True})
    newborn.change_profile("pair", "gateway", owner_id=3)
    talk(newborn, "a notice")
    bring(newborn, exported(soul), folder)
    assert (newborn.profile().owner_id, newborn.profile().access) == (3, {2: True})


def test_a_newborn_that_was_left_running_makes_way_for_an_import(soul, newborn, folder, clock):
    for day in range(2):
        today = clock.now().date()
        sample = Sample(timestamp=day, utilization=0.1)
        record_heartbeat(newborn, RecordHeartbeat(day=today, sample=sample, energy_change=-0.1))
        close_days(newborn, today)
        clock.advance(DAY)
    assert newborn.identity().workload_history
    assert bring(newborn, exported(soul), folder).archive is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("identity.json", b'{"name": "Wren"}'),
        ("genesis.md", b"Mine."),
        ("facts.jsonl", b"{}\n"),
        ("milestones.json", b'{"milestones": []}'),
        ("narrative.jsonl", EVOLVED),
    ],
)
def test_a_soul_that_was_shaped_is_living(newborn, name, content):
    newborn.write("edit", "owner", replace={name: content})
    assert not is_newborn(newborn)


def test_a_living_soul_is_replaced_only_when_asked_and_can_be_brought_back(soul, newborn, folder):
    blank, before = exported(newborn), dict(soul.vault.seals)
    with pytest.raises(Occupied):
        bring(soul, blank, folder)
    assert soul.vault.seals == before
    old = bring(soul, blank, folder, replace=True).archive
    assert not soul.index.has("first")
    with old.open("rb") as file:
        move_in(soul, unpack(parcel.Parcel(file, lambda *_: None)), folder, replace=False)
    assert soul.vault.seals == before


def test_an_import_cures_a_damaged_soul_and_keeps_what_it_found(soul, folder):
    sound, root = exported(soul), soul.vault.root
    for name in (LOG, f".verified/{LOG}", "stray.txt"):
        (root / name).write_text("scribbled\n")
    assert json.loads(exported(soul)["manifest.json"])["missing"] == [LOG]
    aside = bring(soul, sound, folder, replace=True).set_aside
    assert verify(soul).ok
    assert soul.index.has("first")
    assert (root / aside / LOG).read_text() == "scribbled\n"


def a_link():
    entry = zipfile.ZipInfo("soul/link")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"soul/../../outside": b""}, "leads out"),
        ({"/outside": b""}, "leads out"),
        ({a_link(): b"identity.json"}, "a link"),
        ({"soul/" + "n" * 300: b""}, "unusable file name"),
        ({"soul/identity.json/inner": b""}, "two entries"),
        ({"soul/padding": bytes(2**21)}, "too large"),
        ({"soul/format.json": b'{"version": 2}'}, "upgrade metabot"),
        ({"soul/identity.json": b"{}"}, "identity.json is missing or was changed"),
        ({f"soul/{LOG}": b""}, "missing or was changed"),
        ({"soul/ledger/000001.jsonl": b"torn"}, "is no entry"),
        ({"manifest.json": b"[]"}, "manifest.json is damaged"),
    ],
)
def test_a_bad_archive_is_refused_untouched(soul, newborn, folder, monkeypatch, changes, complaint):
    monkeypatch.setattr(parcel, "MOST_BYTES", 2**20)
    head = newborn.vault.ledger.head
    with pytest.raises(ValueError, match=complaint):
        bring(newborn, exported(soul) | changes, folder)
    assert newborn.vault.ledger.head == head
    assert verify(newborn).ok


def test_a_ledger_that_was_cut_short_is_refused(soul):
    contents, name = exported(soul), "soul/ledger/000001.jsonl"
    with pytest.raises(ValueError, match="does not end where"):
        unpack(opened(contents | {name: contents[name].splitlines(keepends=True)[0]}))


@pytest.mark.parametrize("name", [".staging/journal.json", "ledger/notes", "set-aside/notes"])
def test_a_ledger_cannot_name_the_souls_machinery(soul, name):
    seal = soul.vault.seals["format.json"]
    soul.vault.ledger.seals[name] = seal
    soul.vault.start_segment("carry")
    del soul.vault.ledger.seals[name]
    with pytest.raises(ValueError, match="that no soul has"):
        unpack(opened(exported(soul) | {f"soul/{name}": soul.vault.read("format.json")}))


def test_a_file_cannot_take_a_folders_place(soul, newborn, folder):
    newborn.write("edit", "owner", replace={"conversations": b""})
    with pytest.raises(ValueError, match="both a file and a folder"):
        bring(soul, exported(newborn), folder, replace=True)
    assert verify(soul).ok
