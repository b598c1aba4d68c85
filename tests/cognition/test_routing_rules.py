import pytest

from services.cognition.routing.rules import Undecided, route, without_signal
from shared.tiers import Route, Tier

LIGHT, STANDARD, DEEP = Tier
WAIT, RACE = Undecided(may_be_small_talk=True), Undecided(may_be_small_talk=False)
# In no language, so that no new pattern will decide them.
WORD, SENTENCE = "zorblat", "Vemo talu rinak sopel dura"


def verdict(*texts, pinned=None, previous=None):
    result = route(texts, pinned=pinned, previous=previous)
    return result.tier if isinstance(result, Route) else result


@pytest.mark.parametrize(
    ("text", "tier", "rest"),
    [
        ("~hi", DEEP, "hi"),
        (" ～ 你好", DEEP, "你好"),
        ("~ 5 ways to save", DEEP, "5 ways to save"),
        ("?debug this", STANDARD, "debug this"),
        ("？你好", STANDARD, "你好"),
        ("/plan a trip", DEEP, "/plan a trip"),
        ("/plan@some_bot", DEEP, "/plan@some_bot"),
    ],
)
def test_a_signal_outranks_the_pin(text, tier, rest):
    assert verdict(text, pinned=LIGHT) is tier
    assert without_signal(text) == rest


@pytest.mark.parametrize(
    "text",
    [
        *("?", "???", "?? what", "?!", "~", "~_~", "~~strike~~", "~/path", "~root/notes"),
        *("~5 km", "~$20", "/etc/hosts", "/tmp is full", "/", "/ 2", "a ~b"),
    ],
)
def test_lookalikes_are_not_signals(text):
    assert verdict(text, pinned=LIGHT) is LIGHT
    assert without_signal(text) == text


@pytest.mark.parametrize(
    "text",
    ["hi", "Heyyy there!", "thanks!", "ok", "how are you?", "😂", "謝謝你～", "谢谢", "在吗？"],
)
def test_small_talk_is_light(text):
    assert verdict(text) is LIGHT


@pytest.mark.parametrize(
    "text",
    [
        "Why does bread go stale faster in the fridge? ab12345",
        "Why does bread go stale faster in the fridge than on the counter? ab12345",
        "How do noise-cancelling headphones work?",
        "Tell me something new about compound interest.",
        "Tell me something new about tides.",
        "Write a haiku about autumn",
        "WHERE ARE MY KEYS",
        "im so tired",
        "wanna die",
        "hi! any plans for tonight",
        "remember that the spare key is under the pot",
        "I'm vegetarian",
        "not ok",
        "😭",
        "?",
        "",
        "我失业了",
        "貴不貴",
        "Let me see the blog about rapid therapies",
        "What does a python eat?",
        "Is there a dress code?",
        "这个优惠代码怎么用",
    ],
)
def test_questions_requests_and_confidences_are_standard(text):
    assert verdict(text) is STANDARD


@pytest.mark.parametrize(
    "text",
    [
        "thanks! now a Python script to sort them",
        "def f(n): return n",
        "the server returns an error",
        "用Java寫排序",
        "這段代碼報錯",
        "这段代码报错",
        "Analyse these sales figures",
        pytest.param("word " * 5000 + "please debug it", id="after a long paste"),
    ],
)
def test_code_and_analysis_are_deep(text):
    assert verdict(text) is DEEP


@pytest.mark.parametrize(
    "text",
    [
        *("who won", "ok?", "你是誰", "几点", "qué hora es", "c'est quoi", "wo bist du", "где ты"),
        *("今何時", "本当ですか", "뭐 해", "กี่โมง", "mấy giờ", "saat kaç", "كم الساعة", "क्या हुआ"),
        *("jam berapa", "πώς", "מה השעה", "Ինչո՞ւ", "hvað?"),
    ],
)
def test_a_short_question_is_never_small_talk(text):
    assert verdict(text) in (STANDARD, RACE)


@pytest.mark.parametrize(
    "text", ["yes, do it", "continue", "好，就這樣做", "that didn't work", "还是不行", "no"]
)
def test_a_follow_up_stays_on_its_tier_and_never_falls_to_light(text):
    assert verdict(text, previous=DEEP) is DEEP
    assert verdict(text, previous=STANDARD) is STANDARD
    assert verdict(text, previous=LIGHT) in (STANDARD, RACE)
    assert verdict(text) in (STANDARD, RACE)


@pytest.mark.parametrize("text", ["ok", "👍", "好的"])
def test_a_nod_is_a_go_ahead_only_during_work(text):
    assert verdict(text, previous=DEEP) is DEEP
    assert verdict(text, previous=LIGHT) is LIGHT


@pytest.mark.parametrize("text", ["ok, thanks", "that worked!", "no thanks", "bye", "好，謝謝"])
def test_thanks_and_goodbyes_end_the_work(text):
    assert verdict(text, previous=DEEP) is LIGHT


@pytest.mark.parametrize(
    "text",
    [
        "Why does the estimator have such high variance?",
        "Explain sheaf cohomology and its functoriality",
        "how do I get ZFS to mount at boot",
        "why is viewDidLoad called twice",
        "what changed in Blender 4.2",
        "what does --frozen do",
        "Write a ray tracer",
        "Find the three cheapest routes and rank them",
        "这个级数为什么收敛",
        "這個級數為什麼收斂",
        "怎麼用 ffmpeg 剪片",
    ],
)
def test_a_doubtful_request_may_still_go_deep(text):
    assert verdict(text) in (RACE, DEEP)
    assert verdict(f"ok {text}", previous=STANDARD) in (RACE, DEEP)


@pytest.mark.parametrize("text", ["Berechne den Druck im Rohr", "Im Rohr fehlt die Dichtung"])
def test_german_is_not_read_as_english(text):
    assert verdict(text) in (RACE, DEEP)


def test_a_new_subject_leaves_the_previous_tier():
    assert verdict("What time is it in Lima?", previous=DEEP) is STANDARD
    assert verdict("now refactor it", previous=STANDARD) is DEEP


def test_only_a_few_unknown_words_outside_of_work_wait_for_the_classifier():
    assert verdict(WORD) == WAIT
    assert verdict(WORD, previous=DEEP) == RACE
    assert verdict(SENTENCE) == RACE


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["hi", "why is the sky blue"], STANDARD),
        (["debug this", SENTENCE], DEEP),
        (["debug this", "?briefly"], STANDARD),
        (["?one", "~two"], DEEP),
        (["hi", WORD], WAIT),
        (["why is the sky blue", WORD], STANDARD),
        (["hi", SENTENCE], RACE),
    ],
)
def test_several_messages_make_one_turn(texts, expected):
    assert verdict(*texts) == expected


@pytest.mark.parametrize(
    "unit", ["a", " ", "\n", "~", "?", "ha ", "好", "a.", "A", "aB", "、", "is ", "\u0301\u0316"]
)
def test_a_huge_repetitive_text_is_routed(unit):
    # Runaway backtracking would end in the suite's timeout.
    assert verdict(unit * 100_000 + "x") is not LIGHT


@pytest.mark.parametrize(
    ("text", "tier"),
    [("good morning", Tier.LIGHT), ("早安", Tier.LIGHT), ("morning", Tier.STANDARD)],
)
def test_a_greeting_is_no_answer_to_the_bots_question(text, tier):
    assert route([text], pinned=None, previous=None, was_asked=True).tier is tier
