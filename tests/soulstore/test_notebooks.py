import json
from contextlib import closing

from services.soulstore import notebooks
from services.soulstore.memory import finding, forgetting
from shared.clock import Clock
from shared.messages.memory import FindToForget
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


def test_an_earlier_wording_is_erased_from_notebook_and_index_and_the_rest_stays(tmp_path):
    diary = line("first", "In Zanzibar \ud83d") + line("second", "Rain") + line("first", "A quokka")
    with open_soul(tmp_path, Clock()) as soul:
        soul.write("import", "owner", append={"diary.jsonl": diary})
        found = finding.find(soul, FindToForget(scope="owner", words="zanzibar"))
        soul.write("dream", "guardian", append={"dreams.jsonl": line("late", "A baobab", "first")})
        with closing(forgetting.erase(soul, found.selection)) as scrub:
            scrub.copy()
            forgetting.finish(soul, scrub)
        assert notebooks.to_forget(soul, None, set()) == {"second"}
        everything = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert [word for word in (b"anzib", b"uokk", b"aoba") if word in everything] == []
