import itertools
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from services.soulstore.documents import as_line
from services.soulstore.memory.records import CorrectionRecord, ExchangeRecord, Words
from services.soulstore.memory.search import dates
from services.soulstore.memory.search.terms import stem
from services.soulstore.memory.search.vocabulary import IRREGULAR, fold
from services.soulstore.memory.selecting import Sought
from shared.clock import Clock
from tests.bench.souls import open_soul

NOW = datetime(2026, 3, 18, 12, tzinfo=UTC)
LOG = "conversations/2026-03.jsonl"
SMALL_TALK = ["Lovely weather.", "I had pasta.", "Work was long.", "Flying to France soon."]


class History:
    def __init__(self, soul):
        self.soul, self.index, self._numbers = soul, soul.index, itertools.count(1)

    def say(self, *texts, reply="", scope="owner", at=None, **fields):
        """One exchange for each text, a day apart unless `at` is given. Returns the last number."""
        lines = []
        for text in texts:
            number = next(self._numbers)
            record = ExchangeRecord(
                id=str(number),
                at=at or NOW - timedelta(days=3000 - number),
                scope=scope,
                chat="1",
                said=[Words(id=number, text=text)],
                reply=reply,
                **fields,
            )
            lines.append(as_line(record))
        self.soul.write("exchange", "gateway", append={LOG: b"".join(lines)})
        return number

    def edit(self, number, text):
        said = Words(id=number, text=text)
        record = CorrectionRecord(id=f"edit{number}", at=NOW, scope="owner", chat="1", said=said)
        self.soul.write("correction", "gateway", append={LOG: as_line(record)})

    def recall(self, text, characters=8000, now=NOW, **options):
        return [p.text for p in self.index.recall("owner", text, now, characters, **options)]

    def unasked(self, text):
        return self.recall(text, beside_thread=())

    def matching(self, words):
        return [text for _, text in self.index.matching("owner", words)]


@pytest.fixture
def history(tmp_path):
    with open_soul(tmp_path, Clock()) as soul:
        history = History(soul)
        history.say(*SMALL_TALK)
        yield history


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("We bought two bicycles", "Which bicycle did I buy?"),
        ("The CAFÉ on the corner", "cafe"),
        ("Ich war mit den Hunden am See", "Wo war mein Hund?"),
        ("Ho adottato due gatti", "Come si chiama il mio gatto?"),
        ("Kupiłem karmę dla kota", "Co je mój kot?"),
        ("Ostin koiralle pallon", "Missä minun koira on?"),
        ("Я гулял с собакой", "Где моя собака?"),
        ("週五晚上帶妹妹去看牙醫", "牙醫"),
        ("週五晚上帶妹妹去看牙醫", "妹妹什麼時候看牙醫"),
        ("我家的小猫叫团子", "猫"),
        ("金曜日に妹と歯医者へ行きます", "歯医者はいつですか"),
        ("금요일에 동생이랑 치과에 가요", "치과는 언제"),
        ("วันศุกร์พาน้องไปหาหมอฟัน", "หมอฟัน"),
    ],
)
def test_a_message_is_found_by_other_forms_of_its_words(history, said, asked):
    history.say(said, "今天天气很好", "오늘 날씨가 좋아요")
    assert history.unasked(asked) == [said]


def test_an_answer_comes_with_its_question(history):
    history.say("Which pill helps my migraine?", reply="Sumatriptan.")
    assert history.unasked("What was it for my migraine?")[-1] == "Sumatriptan."


def test_a_named_speaker_comes_first(history):
    history.say("I play the cello, most days", speaker="Ada")
    history.say("I play the drums, most days", speaker="Tim")
    assert history.recall("What does Ada play?", 94)[0] == "I play the cello, most days"
    assert history.unasked("What time do bats play?") == []


@pytest.mark.parametrize("text", ["", "What is the capital of France?", "How are you today?"])
def test_nothing_is_recalled_when_nothing_is_relevant(history, text):
    history.say("Slept badly.", at=NOW)
    assert history.unasked(text) == []


def test_what_the_thread_shows_is_not_repeated(history):
    history.say("long " * 3000)
    history.say("My locker code is 4711", at=NOW)
    thread = history.index.thread("owner", "1", NOW)
    assert history.recall("my locker code", beside_thread=thread) == []
    assert history.unasked("my locker code") == ["My locker code is 4711"]


def test_edits_and_refusals_are_hidden_from_recall_but_not_from_forgetting(history):
    history.edit(history.say("The key is under the mat"), "The key is in the shed")
    history.say("Copy a key for a burglary", reply="No key.", outcome="refused")
    assert history.recall("key mat") == ["The key is in the shed"]
    assert len(history.matching("keys")) == 4
    assert history.index.thread("owner", "1", NOW)["5"].said == "The key is in the shed"


def test_another_scope_neither_shows_nor_crowds_out(history):
    history.say("A zebra bit me")
    history.say(*[f"zebra {n}" for n in range(700)], scope="7002", at=NOW)
    assert history.recall("zebra") == history.matching("zebra") == ["A zebra bit me"]
    assert history.recall("", since=NOW.date()) == []


def test_an_old_message_is_found_by_two_common_words(history):
    history.say("The garden party", *["garden work", "party time"] * 700)
    assert "The garden party" in history.recall("garden party")


def test_a_long_message_gives_the_part_that_matters(history):
    history.say("Some filler. " * 900 + "The boiler code is F28. " + "More filler. " * 900)
    [found] = history.recall("boiler")
    assert "The boiler code is F28." in found
    assert len(found) <= 800


def test_dates_alone_are_enough_and_are_the_owners(history):
    history.say("Late at night", at=datetime(2026, 3, 18, 3, tzinfo=UTC))
    west = NOW.astimezone(ZoneInfo("America/Los_Angeles"))
    day = date(2026, 3, 17)
    assert history.recall("", now=west, since=day, until=day) == ["Late at night"]
    assert history.recall("night", since=day, until=day) == []
    for text in ("What did we talk about yesterday?", "我们昨天聊了什么"):
        assert history.recall(text, now=west, beside_thread=()) == ["Late at night"]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("on 8 May, 2023", "2023-05-08", "2023-05-08"),
        ("May 8th", "2025-05-08", "2025-05-08"),
        ("2023年5月8日", "2023-05-08", "2023-05-08"),
        ("im März 2024", "2024-03-01", "2024-03-31"),
        ("in February", "2026-02-01", "2026-02-28"),
        ("last week", "2026-03-09", "2026-03-15"),
        ("three months ago", "2025-12-01", "2025-12-31"),
        ("last Friday", "2026-03-13", "2026-03-13"),
        ("позавчера", "2026-03-16", "2026-03-16"),
    ],
)
def test_a_period_is_read(text, first, last):
    period, _ = dates.read(fold(text), NOW, NOW.timestamp())
    assert period == dates.between(date.fromisoformat(first), date.fromisoformat(last), UTC)


SYNTAX = ["pasta", "work", '"', "*", "NEAR(", "OR", "-", "31 June", "999 years ago", "牙", "\0"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(SYNTAX) | st.text()), st.integers(0, 200), st.none() | st.dates())
def test_any_text_is_only_text_and_the_room_is_kept(history, parts, characters, since):
    found = history.recall(" ".join(parts), characters, since=since)
    assert sum(len(text) + 20 for text in found) <= characters
    assert set(history.matching(" ".join(parts))) <= set(SMALL_TALK)


@pytest.mark.parametrize(
    ("words", "count"),
    [
        ("the blue doors", 1),
        ("blue window", 0),
        ("the", 1),
        ("a blue door", 0),
        ("und", 1),
        ("的", 1),
        ("?", 0),
        ("4711", 1),
        ("471", 0),
        ("ann@example.org", 1),
        ("看牙醫", 1),
        ("牙", 2),
    ],
)
def test_matching_is_precise(history, words, count):
    history.say("The door is blue, 4711", "Tom und 我的 window", "ann@example.org")
    history.say("Ann is at bo@example.org", "去看牙醫", "看牙 and 牙醫")
    assert len(history.matching(words)) == count


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["will", "wills", "did", "do", "die", "牙", "牙醫", "ёлки", "7"])))
def test_the_index_selects_just_what_reading_every_message_would(history, words):
    texts = "Will is willing", "Two wills", "Doing 7", "Did it die? 看牙醫", "Ёлка, 牙 醫, dying"
    if not history.index.has("5"):
        history.say(*texts)
    sought = " ".join(words)
    assert history.matching(sought) == list(filter(Sought(sought).is_in, texts))


ENDINGS = "", "s", "ies", "ied", "y", "ying", "ing", "ed", "bility", "ly", "ency", "ization", "é"
FORMS = st.sampled_from(sorted(IRREGULAR)) | st.builds(
    str.__add__, st.text("abdeiklsty7", min_size=1, max_size=5), st.sampled_from(ENDINGS)
)


@given(FORMS)
@example("dying")
@example("skies")
@example("ёлками")
@example("الكتاب")
def test_the_quick_test_of_forgetting_passes_every_form(word):
    for wanted in (word, stem(word), "die", "sky", "ёлка", "كتاب"):
        is_a_form = stem(fold(wanted)) == stem(fold(word))
        assert Sought(wanted).is_in(word.upper()) == is_a_form
