import fcntl
import json
import os
from contextlib import closing
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from services.soulstore.custody import Custody
from services.soulstore.memory.chat_export import Report, import_chat, telegram
from shared.clock import Clock


def message(number, text="hello", **fields):
    return {
        "id": number,
        "type": "message",
        "date": "2023-05-08T15:00:00",
        "date_unixtime": "1683550800",
        "from": "Ada",
        "from_id": "user1",
        "text": text,
    } | fields


def export(*messages):
    return json.dumps({"type": "personal_chat", "id": 2, "messages": messages})


@pytest.fixture
def custody(tmp_path):
    with closing(Custody(tmp_path / "soul", Clock())) as custody:
        yield custody


@pytest.fixture
def take(custody, tmp_path):
    def take(content, me="user1", progress=lambda *_: None, **options):
        (tmp_path / "result.json").write_text(content, encoding="utf-8")
        return import_chat(custody, tmp_path / "result.json", me, progress, **options)

    return take


def stored(tmp_path):
    logs = sorted((tmp_path / "soul" / "conversations").glob("*"))
    return [json.loads(line) for log in logs for line in log.read_bytes().splitlines()]


def test_a_real_export_keeps_its_words(take, custody, tmp_path):
    link = {"type": "text_link", "text": "this", "href": "https://example.org"}
    content = export(
        message(1, ["Read ", link]),
        message(2, "", type="service", action="phone_call"),
        message(3, "", photo="photos/1.jpg"),
        message(4, "Our hut", photo="photos/2.jpg"),
        message(5, "Sale", forwarded_from="Shop"),
        message(6, "", file="files/a.pdf", file_name="lease.pdf"),
        message(7, "Bye", from_id="user2", **{"from": None}),
    )
    assert take("\ufeff" + content, me="1") == Report(added=5, known=0, wordless=2)
    assert [(r["speaker"], r["by_owner"], r["text"]) for r in stored(tmp_path)] == [
        ("Ada", True, "Read this (https://example.org)"),
        ("Ada", True, "[photo] Our hut"),
        ("Ada", True, "[forwarded from Shop] Sale"),
        ("Ada", True, "[file lease.pdf]"),
        ("Deleted account", False, "Bye"),
    ]
    with custody.held() as soul:
        found = soul.index.recall("owner", "hut", Clock().now(), 8000)
        assert [each.speaker for each in found if "hut" in each.text] == ["Ada (owner)"]
        assert soul.index.thread("owner", "2", Clock().now()) == {}


def test_an_old_export_is_in_the_owners_zone(take, tmp_path):
    take(export(message(1, date_unixtime=None, from_id=1)), zone=ZoneInfo("Europe/Berlin"))
    [record] = stored(tmp_path)
    assert datetime.fromisoformat(record["at"]) == datetime(2023, 5, 8, 13, tzinfo=UTC)


def test_only_what_is_new_is_added(take, tmp_path):
    take(export(message(1), message(2)))
    assert take(export(message(2), message(3))) == Report(added=1, known=1, wordless=0)
    assert len(stored(tmp_path)) == 3


def test_a_date_in_the_future_makes_no_log_that_live_records_would_follow(take, tmp_path):
    take(export(message(1, date_unixtime="8000000000")))
    [log] = (tmp_path / "soul" / "conversations").iterdir()
    assert log.name < f"{Clock().now():%Y-%m}.jsonl"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (export(message(1, from_id="user5")), r"--me takes one of: user5 \(Ada\)"),
        (json.dumps({"about": "", "chats": {"list": []}}), "a whole account"),
        (export(message(1), message(2))[:-9], "not complete JSON"),
        ("<html>", "not complete JSON"),
        ("[]", "lacks a chat's id or its messages"),
        (export(message(1), message(2, date="soon")), "entry 2 of its messages, date"),
    ],
    ids=["wrong id", "account", "cut off", "html", "other json", "bad date"],
)
def test_bad_input_is_refused_before_anything_is_written(take, tmp_path, content, complaint):
    with pytest.raises(ValueError, match=complaint):
        take(content)
    assert stored(tmp_path) == []


def test_an_oversized_file_is_refused(take, monkeypatch):
    monkeypatch.setattr(telegram, "MAX_MEGABYTES", 0)
    with pytest.raises(ValueError, match="over 0 MB"):
        take(export(message(1)))


def test_the_lock_is_free_between_batches(take, tmp_path):
    steps = []

    def progress(done, total):
        descriptor = os.open(tmp_path / "soul", os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.close(descriptor)
        steps.append((done, total))

    take(export(*map(message, range(1500))), progress=progress)
    assert steps == [(0, 1500), (1000, 1500), (1500, 1500)]
