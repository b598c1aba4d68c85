import json
import shutil
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.soulstore.custody import Custody
from services.soulstore.memory import conversations, thread
from shared.clock import Clock
from shared.messages.base import OWNER, Chat, Exchange, Person, Said
from shared.messages.soul import THREAD_TOKENS, RecordExchange
from shared.runtime import CannotStart
from tests.bench.souls import open_soul


def exchange(number):
    return RecordExchange(
        exchange=Exchange(
            id=str(number),
            at=Clock().now(),
            person=Person(id=OWNER),
            chat=Chat(id=1),
            said=(Said(id=number, text=f"question {number}\u2028"),),
            reply=f"answer {number}",
        )
    )


def replies(soul):
    return [turn.reply for turn in soul.index.thread(OWNER, "1", Clock().now()).values()]


def test_a_first_soul_has_the_originals_files_and_is_made_once(tmp_path):
    with open_soul(tmp_path, Clock()) as soul:
        character = soul.character()
    assert character.chapter_zero.startswith("You were made")
    assert json.loads((tmp_path / "identity.json").read_text())["core_traits"]["warmth"]["value"]
    assert json.loads((tmp_path / "vitals.json").read_text())["energy_level"] == 1
    assert "first_boot" in (tmp_path / "milestones.json").read_text()
    with open_soul(tmp_path, Clock()) as soul:
        assert soul.character() == character
    assert len((tmp_path / "narrative.jsonl").read_text().splitlines()) == 1


def test_a_record_delivered_twice_is_kept_once(tmp_path):
    for _ in range(2):
        with open_soul(tmp_path, Clock()) as soul:
            conversations.record(soul, exchange(1))
    [log] = (tmp_path / "conversations").iterdir()
    assert log.read_bytes().count(b"\n") == 1


@pytest.mark.parametrize("harm", ["delete", "garble"])
def test_the_index_is_derived(tmp_path, harm):
    with open_soul(tmp_path, Clock()) as soul:
        for number in (1, 2):
            conversations.record(soul, exchange(number))
    if harm == "delete":
        shutil.rmtree(tmp_path / ".index")
    else:
        (tmp_path / ".index" / "memory.sqlite").write_bytes(b"not a database" * 100)
    with open_soul(tmp_path, Clock()) as soul:
        assert replies(soul) == ["answer 1", "answer 2"]


def test_two_processes_take_turns_and_each_sees_the_others_writes(tmp_path, monkeypatch):
    monkeypatch.setattr("services.soulstore.vault.vault.SEGMENT_ENTRIES", 3)
    custodies = Custody(tmp_path, Clock()), Custody(tmp_path, Clock())
    for number in range(12):
        with custodies[number % 3 == 0].held() as soul:
            conversations.record(soul, exchange(number))
            assert len(replies(soul)) == number + 1
            assert soul.vault.ledger.disputes == {}
    for custody in custodies:
        custody.close()


def test_a_newer_format_is_refused_untouched(tmp_path):
    (tmp_path / "format.json").write_text('{"version": 99}')
    with pytest.raises(CannotStart, match="upgrade metabot"), open_soul(tmp_path, Clock()):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["format.json"]


@given(st.integers(0, 10**7))
def test_the_thread_keeps_under_its_cap_and_above_two_thirds_of_it(length):
    shown = length - thread.earliest_start(length)
    assert min(length, THREAD_TOKENS - thread.STEP_TOKENS) <= shown <= THREAD_TOKENS


TOKENS = st.integers(0, 10**6)


@given(TOKENS, TOKENS, TOKENS, st.timedeltas(timedelta(0), timedelta(days=9)))
def test_what_a_pause_dropped_never_comes_back(floor, length, stale, pause):
    assert thread.floor_after_pause(floor, length, stale, pause) >= floor
