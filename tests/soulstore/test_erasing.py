import json
from contextlib import closing
from datetime import UTC, datetime

import pytest

from services.soulstore.documents import as_line
from services.soulstore.memory import database, forgetting
from services.soulstore.memory.records import CorrectionRecord, ExchangeRecord, Words
from shared.clock import Clock
from shared.messages.memory import Selection
from tests.bench.souls import open_soul

WHERE = {"at": datetime(2026, 3, 18, tzinfo=UTC), "scope": "owner", "chat": "1"}
MARCH, APRIL, MAY = (f"conversations/2026-0{month}.jsonl" for month in (3, 4, 5))
GOLD = Selection(scope="owner", ids=("7",))


def said(number, text, reply="", **fields):
    words = [Words(id=number, text=text)]
    return as_line(ExchangeRecord(id=str(number), said=words, reply=reply, **WHERE, **fields))


def edit(number, text):
    return as_line(CorrectionRecord(id=f"edit{number}", said=Words(id=number, text=text), **WHERE))


def add(soul, log, *lines):
    soul.write("exchange", "gateway", append={log: b"".join(lines)})


def erase(soul):
    with closing(forgetting.erase(soul, GOLD)) as scrub:
        scrub.copy()
        forgetting.finish(soul, scrub)


def traces(root):
    everything = b"".join(path.read_bytes() for path in root.rglob("*") if path.is_file())
    return [word for word in (b"anzib", b"uokk", b"aoba", b"erxes") if word in everything]


@pytest.fixture
def root(tmp_path):
    with open_soul(tmp_path, Clock()) as soul:
        entries = [said(n, f"Entry {n}", speaker="Ada") for n in range(100, 700)]
        gold = said(7, "Gold in Zanzibar", "Quokka.", speaker="Xerxes")
        add(soul, MARCH, *entries[:300], gold, *entries[300:])
        add(soul, APRIL, said(8, "Rain"), edit(8, "Snow"))
    return tmp_path


@pytest.fixture
def soul(root):
    with open_soul(root, Clock()) as soul:
        yield soul


@pytest.mark.parametrize(
    "later",
    [
        edit(7, "Gold by the baobab"),
        said(7, "The same id again, by a baobab"),
        said(7, "Cut short at the baobab")[:-20] + b"\n",
        edit(7, "No time for a baobab").replace(b'"at"', b'"when"'),
        json.dumps({"x": {"id": "7"}} | json.loads(said(9, "A baobab"))).encode() + b"\n",
    ],
    ids=["an edit", "a repeat", "a torn line", "a damaged edit", "another id"],
)
def test_no_byte_is_left_in_any_log_or_the_index(root, soul, later):
    add(soul, MAY, later)
    erase(soul)
    assert traces(root) == []
    assert soul.index.matching("owner", "entry 107") == [("107", "Entry 107")]


def test_it_reads_only_the_logs_concerned_and_rebuilds_nothing(soul, monkeypatch):
    read, lines = set(), soul.vault.lines
    monkeypatch.setattr(soul.vault, "lines", lambda name, *at: read.add(name) or lines(name, *at))
    monkeypatch.delattr(database, "emptied")
    erase(soul)
    assert read & {MARCH, APRIL} == {MARCH}
    assert soul.index.count("owner") == 601


def test_when_little_is_left_the_index_is_built_from_that(root, soul):
    add(soul, MAY, *(said(n, "A baobab") for n in range(1000, 2000)))
    most = Selection(scope="owner", ids=("7", *map(str, range(1000, 2000))))
    assert forgetting.erase(soul, most) is None
    assert (traces(root), soul.index.count("owner")) == ([], 601)


def test_the_index_serves_and_learns_during_a_scrub_in_any_process(root, monkeypatch):
    monkeypatch.delattr(database, "emptied")
    with open_soul(root, Clock()) as soul:
        scrub = forgetting.erase(soul, GOLD)
    with closing(scrub), open_soul(root, Clock()) as soul:
        assert soul.index.matching("owner", "gold") == []
        scrub.copy()
        add(soul, MAY, said(9, "Meanwhile"))
        forgetting.finish(soul, scrub)
        assert soul.index.matching("owner", "meanwhile") == [("9", "Meanwhile")]
        assert traces(root) == []


@pytest.mark.parametrize("is_copied", [False, True])
def test_a_start_heals_a_scrub_that_was_cut_short(root, is_copied):
    with open_soul(root, Clock()) as soul, closing(forgetting.erase(soul, GOLD)) as scrub:
        if is_copied:
            scrub.copy()
    with open_soul(root, Clock()) as soul:
        assert (traces(root), soul.index.count("owner")) == ([], 601)


def test_so_does_another_try(root, soul):
    forgetting.erase(soul, GOLD).close()
    assert forgetting.erase(soul, GOLD) is None
    assert (traces(root), soul.index.count("owner")) == ([], 601)


def test_if_no_copy_can_be_made_the_index_is_built_again(root, soul):
    with closing(forgetting.erase(soul, GOLD)) as scrub:
        (root / ".index/scrub/clean.sqlite").write_bytes(b"Something is in the way")
        scrub.copy()
        forgetting.finish(soul, scrub)
    assert (traces(root), soul.index.count("owner")) == ([], 601)
