"""What holds for any text. The samples are seeded, so a change meets the same ones every time."""

import random

from services.cognition.routing.rules import Undecided, route, without_signal
from shared.tiers import Route, Tier

FRAGMENTS = ["hi", "ok", "thanks", "yes", "why", "debug", *"好嗎~～?？/ \n👍"]
RANGES = [(0, 0x80), (0x80, 0x3000), (0x4E00, 0xA000), (0x1F300, 0x1FB00)]
RANDOM = random.Random(1)


def any_piece():
    if RANDOM.random() < 0.7:
        return RANDOM.choice(FRAGMENTS)
    return "".join(
        chr(RANDOM.randrange(*RANDOM.choice(RANGES))) for _ in range(RANDOM.randrange(8))
    )


def any_text():
    return "".join(any_piece() for _ in range(RANDOM.randrange(7)))


TURNS = [
    ([any_text() for _ in range(RANDOM.randint(1, 3))], RANDOM.choice([None, *Tier]))
    for _ in range(200)
]
TEXTS = [(text, previous) for turn, previous in TURNS for text in turn]


def may_go_light(verdict):
    if isinstance(verdict, Undecided):
        return verdict.may_be_small_talk
    return verdict.tier is Tier.LIGHT


def test_only_a_marker_is_ever_dropped():
    for text, _ in TEXTS:
        rest = without_signal(text)

        assert text.endswith(rest)
        assert not any(map(str.isalnum, text.removesuffix(rest))), text
        assert bool(rest.strip()) == bool(text.strip()), text


def test_a_tilde_anywhere_in_the_turn_means_deep():
    for turn, tier in TURNS:
        assert route([*turn, "~ think"], pinned=tier, previous=tier).tier is Tier.DEEP, turn


def test_a_pin_always_decides():
    for turn, tier in TURNS:
        assert isinstance(route(turn, pinned=tier or Tier.LIGHT, previous=tier), Route), turn


def test_the_order_of_messages_does_not_change_the_tier():
    for turn, previous in TURNS:
        one, other = (route(order, pinned=None, previous=previous) for order in (turn, turn[::-1]))

        assert getattr(one, "tier", one) == getattr(other, "tier", other), turn


def test_a_question_mark_rules_out_small_talk():
    for number, (text, previous) in enumerate(TEXTS):
        question = text + "?？؟"[number % 3]
        assert not may_go_light(route([question], pinned=None, previous=previous)), question


def test_a_go_ahead_keeps_the_whole_turn_off_light():
    for turn, previous in TURNS:
        assert not may_go_light(route([*turn, "yes, do it"], pinned=None, previous=previous)), turn
