import json

from services.soulstore import notebooks
from shared.clock import Clock
from tests.bench.souls import open_soul


def line(name, text, *drawn_from):
    entry = {"id": name, "timestamp": "2027-01-01T00:00:00Z", "drawn_from": drawn_from}
    return json.dumps(entry | {"content": text}).encode() + b"\n"  # it escapes what is not ASCII


def test_forgetting_sees_through_escapes_and_follows_what_was_drawn(tmp_path):
    diary = line("first", "At the café") + line("second", "Rain") + line("third", "Sun", "turn")
    dreams = line("é", "A cup", "first") + line("last", "A saucer", "é")
    with open_soul(tmp_path, Clock()) as soul:
        soul.write("import", "owner", append={"diary.jsonl": diary, "dreams.jsonl": dreams})
        assert notebooks.to_forget(soul, "cafe", set()) == {"first", "é", "last"}
        assert notebooks.to_forget(soul, "", {"turn"}) == {"third"}
