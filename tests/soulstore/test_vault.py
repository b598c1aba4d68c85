import errno
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.soulstore.vault.vault import Unverified, Vault
from shared.clock import Clock
from shared.soul_format import ledger
from shared.soul_format.seals import EMPTY_LOG, extended, seal_of

BEFORE = {"log.jsonl": b"1\n", "state.json": b"old", "gone.json": b"x"}
AFTER = {"log.jsonl": b"1\n2\n", "state.json": b"new", "deep/new.jsonl": b"a\n"}


def filled(root):
    root.mkdir()
    vault = Vault(root, Clock())
    vault.commit("first", "test", replace=BEFORE)
    return vault


def change(vault):
    vault.commit(
        "second",
        "test",
        append={"log.jsonl": b"2\n", "deep/new.jsonl": b"a\n"},
        replace={"state.json": b"new", "gone.json": None},
    )


def contents(vault):
    vault.check(BEFORE | AFTER)
    assert vault.ledger.disputes == {}
    found = {name: vault.read(name) for name in vault.seals}
    assert found == {name: (vault.root / name).read_bytes() for name in found}
    return found


def at_sync(monkeypatch, number, act):
    syncs = iter(range(1, 1000))
    monkeypatch.setattr(os, "fsync", lambda _: next(syncs) == number and act())


def test_a_crash_at_any_sync_leaves_all_of_a_change_or_none(tmp_path, monkeypatch):
    outcomes = []
    for number in range(1, 25):
        vault, frozen = filled(tmp_path / f"live{number}"), tmp_path / f"frozen{number}"
        at_sync(monkeypatch, number, lambda: shutil.copytree(vault.root, frozen))  # noqa: B023
        change(vault)
        monkeypatch.undo()
        if frozen.exists():
            outcomes.append(contents(Vault(frozen, Clock())))
    assert outcomes[0] == BEFORE
    assert outcomes[-1] == AFTER
    assert all(outcome in (BEFORE, AFTER) for outcome in outcomes)


@pytest.mark.parametrize("number", range(1, 12))  # up to the ledger's line
def test_a_refused_write_changes_nothing_and_can_be_tried_again(tmp_path, monkeypatch, number):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    vault = filled(tmp_path / "soul")
    at_sync(monkeypatch, number, full)
    with pytest.raises(OSError, match="No space"):
        change(vault)
    assert contents(vault) == BEFORE
    change(vault)
    assert contents(Vault(vault.root, Clock())) == AFTER


@pytest.mark.parametrize("name", ["log.jsonl", "state.json", "deep/new.jsonl"])
def test_a_write_never_lands_on_a_file_that_someone_else_changed(tmp_path, name):
    vault = filled(tmp_path / "soul")
    (vault.root / "deep").mkdir()
    (vault.root / name).write_bytes(b"9\n")
    change(vault)
    vault = Vault(vault.root, Clock())
    assert list(vault.ledger.disputes) == [name]
    assert (vault.root / name).read_bytes() == b"9\n"
    assert vault.read(name) == AFTER[name]


def test_a_lost_copy_is_mended_from_an_intact_file_only(tmp_path):
    vault = filled(tmp_path / "soul")
    shutil.rmtree(vault.root / ".verified")
    (vault.root / "state.json").write_bytes(b"forged")
    assert vault.read("log.jsonl") == b"1\n"
    with pytest.raises(Unverified):
        vault.read("state.json")


def test_a_start_needs_only_the_ledgers_last_segment(tmp_path, monkeypatch):
    monkeypatch.setattr("services.soulstore.vault.vault.SEGMENT_ENTRIES", 3)
    vault = filled(tmp_path / "soul")
    for _ in range(10):
        vault.commit("more", "test", append={"log.jsonl": b"n\n"})
    whole = ledger.Ledger(vault.root / "ledger")
    entries = [entry for path in whole.segments() for entry in whole.replay(path)]
    assert len(whole.segments()) > 3
    assert [entry.seq for entry in entries] == list(range(1, len(entries) + 1))
    assert Vault(vault.root, Clock()).ledger == whole


@given(st.lists(st.binary().map(lambda line: line.replace(b"\n", b"") + b"\n")), st.integers(0, 9))
def test_a_logs_seal_does_not_depend_on_how_it_was_appended(lines, cut):
    in_two = extended(extended(EMPTY_LOG, lines[:cut]), lines[cut:])
    assert in_two == seal_of("a.jsonl", b"".join(lines))
