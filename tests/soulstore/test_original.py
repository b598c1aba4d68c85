"""A soul folder of the original TypeScript bot."""

import json
import sqlite3
from contextlib import closing

import pytest

from metabot.soul.parcels import parcel_of
from services.soulstore.backups.importing import move_in
from services.soulstore.backups.parcel import Parcel
from services.soulstore.integrity.verify import verify
from services.soulstore.memory import facts
from services.soulstore.original.adoption import adopt
from services.soulstore.original.people import Owner
from shared.clock import Clock
from shared.soul_format.fingerprint import Fingerprint
from tests.bench.souls import open_soul

AT = "2026-02-20T12:30:00.123Z"
TEN_FIELD_RULE = "9fc674be235b0a7acba3a0238e423d6955f031ab3cec652057df946e8c9cdbb9"
BARE = {"genesis.md": "# G\n\n---\n", "identity.json": "{}\n", "milestones.json": "{}\n"}


def lines(*entries):
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)


def event(kind, summary, at=AT, **more):
    return {"timestamp": at, "type": kind, "summary": summary, "significance": 4, **more}


@pytest.fixture
def original(tmp_path):
    users = {"1": {"name": "Owner", "facts": ["Keeps a heron"]}, "2": {"facts": ["Fears moths"]}}
    contents = {
        "genesis.md": "# 創世\n\nI began here.\n\n---\n",
        "identity.json": json.dumps({"name": "Wren", "last_updated": "", "quirk": "hums"}),
        "vitals.json": json.dumps({"energy": 80, "confidence": 50, "energy_level": None}),
        "milestones.json": '{"version": 1, "milestones": []}',
        "narrative.jsonl": lines(
            event("evolution", "Learned to draw", emotion="pride"),
            event("interaction", "A guest spoke of moths"),
            event("reflection", "Dreamt of moths", related_to="dream"),
        )
        + '{"timestamp": "2026-02',
        "narrative-archive/2026-01.jsonl": lines(event("boot", "Woke", "2026-01-01T00:00:00Z")),
        "diary.jsonl": lines({"timestamp": AT, "content": "Moths, all day"}),
        "users.json": json.dumps({"users": users}),
        "checkpoints/2026-02-20T12-30-00-123Z/identity.json": "{}",
        ".tmp-vitals": "",
    }
    return write(tmp_path / "bot" / "soul", contents)


@pytest.fixture
def soul(tmp_path):
    with open_soul(tmp_path / "soul", Clock()) as soul:
        yield soul


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def bring(soul, folder, known=1, claimed=None):
    with parcel_of(folder) as file:
        arrival = adopt(Parcel(file, lambda *_: None), Owner(known, claimed), soul.clock.now())
    move_in(soul, arrival, folder.parent / "backups", replace=False)
    assert verify(soul).ok
    return "\n".join(arrival.report)


def known(soul, scope):
    return [(each.record.text, each.record.source) for each in facts.held(soul, scope)]


def test_the_character_is_taken_as_it_was(soul, original):
    report = bring(soul, original)
    for name in ("genesis.md", "identity.json", "milestones.json"):
        assert soul.vault.read(name) == (original / name).read_bytes()
    vitals = json.loads(soul.vault.read("vitals.json"))
    assert (vitals["energy"], vitals["energy_level"], vitals["confidence_level"]) == (80, 0.8, 0.5)
    assert soul.character().name == "Wren"
    assert "Torn or unreadable lines in narrative.jsonl: 1." in report
    assert "Skipped: files of old checkpoints (1)." in report
    assert b'"emotion":"pride"' in soul.vault.read("narrative.jsonl")


def test_what_may_tell_of_others_is_kept_but_reaches_no_prompt(soul, original):
    bring(soul, original)
    assert soul.recent_events() == ("2026-02-20 Learned to draw", "2026-01-01 Woke")
    assert soul.index.recall("owner", "moths", soul.clock.now(), 1000) == ()
    for name in ("diary.jsonl", "narrative.jsonl"):
        assert soul.vault.read(f"original/{name}") == (original / name).read_bytes()


@pytest.mark.parametrize("owner", [{"known": 1}, {"known": None, "claimed": 1}])
def test_facts_go_to_their_person_and_nobody_gains_access(soul, original, owner):
    before = soul.profile()
    bring(soul, original, **owner)
    assert known(soul, "owner") == [("Keeps a heron", "import")]
    assert known(soul, "2") == [("Fears moths", "import")]
    assert soul.profile() == before
    assert [name for name in soul.vault.seals if b"heron" in soul.vault.read(name)] == [facts.FACTS]


@pytest.mark.parametrize(("claimed", "complaint"), [(None, "--me ID: 1 "), (9, "no user 9")])
def test_the_owner_is_not_guessed(soul, original, claimed, complaint):
    with pytest.raises(ValueError, match=complaint):
        bring(soul, original, known=None, claimed=claimed)


def test_the_database_beside_it_is_read_with_its_wal_and_left_alone(soul, original):
    (data := original.parent / "data").mkdir()
    with closing(sqlite3.connect(data / "bot.db", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE users (id INTEGER PRIMARY KEY, name, last_seen, facts)")
        database.execute("INSERT INTO users VALUES (1, 'Owner', ?, ?)", (AT, '["Keeps two"]'))
        before = {path: path.read_bytes() for path in data.glob("*[bl]")}
        bring(soul, original)
        assert {path: path.read_bytes() for path in before} == before
    assert known(soul, "owner") == [("Keeps two", "import")]
    assert known(soul, "2") == [("Fears moths", "import")]


def test_either_fingerprint_rule_is_named_and_a_stale_one_is_not_refused(tmp_path):
    vitals = {"version": 1, "mood": "calm"}
    contents = {name: text.encode() for name, text in BARE.items()}
    two = Fingerprint.of(contents | {"vitals.json": json.dumps(vitals).encode()}).hash
    verdicts = {TEN_FIELD_RULE: "leaves out ten", two: "leaves out two", "0": "neither rule"}
    for stored, verdict in verdicts.items():
        stamped = {"vitals.json": json.dumps(vitals | {"identity_fingerprint": stored})}
        with open_soul(tmp_path / stored / "new", Clock()) as soul:
            assert verdict in bring(soul, write(tmp_path / stored / "old", BARE | stamped))


@pytest.mark.parametrize("name", ["identity.json", "users.json"])
def test_a_file_that_does_not_parse_is_named(soul, original, name):
    (original / name).write_text('{"name": ')
    with pytest.raises(ValueError, match=name):
        bring(soul, original)
