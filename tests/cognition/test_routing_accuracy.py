"""The patterns against sets of messages that a model wrote and labelled.

The patterns were tuned on the development and second sets. The held-out set was written
afterwards, by the same model, and is the fairer measure: do not tune the patterns to it.
"""

import json
from pathlib import Path

import pytest

from services.cognition.routing.rules import Undecided, route
from shared.tiers import Route, Tier

DATA = Path(__file__).parent / "data"
RANK = list(Tier).index


def results(name):
    """The text, label and verdict of every message in a set."""
    lines = (DATA / f"routing_{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [judge(**json.loads(line)) for line in lines]


def judge(text, tier, previous=None):
    return text, Tier(tier), route([text], pinned=None, previous=previous and Tier(previous))


# The target for "too low" is 2 %. Unseen messages miss it, at 6 %: deep questions in words that
# no list has go to standard. The held-out bound only keeps that from getting worse.
@pytest.mark.parametrize(
    ("name", "may_be_too_low"), [("development", 0.02), ("second", 0.02), ("held_out", 0.06)]
)
def test_patterns_decide_most_messages_and_rarely_err(name, may_be_too_low):
    judged = results(name)
    decided = [(text, label, got.tier) for text, label, got in judged if isinstance(got, Route)]
    too_low = [text for text, label, tier in decided if RANK(tier) < RANK(label)]
    too_high = [text for text, label, tier in decided if RANK(tier) > RANK(label)]

    assert len(decided) >= 0.70 * len(judged)
    assert len(too_low) <= may_be_too_low * len(decided), too_low
    assert len(too_high) <= 0.10 * len(decided), too_high


@pytest.mark.parametrize("name", ["development", "second", "held_out"])
def test_messages_of_substance_never_go_light_and_seldom_wait(name):
    verdicts = [got for _, label, got in results(name) if label is not Tier.LIGHT]

    assert Tier.LIGHT not in [got.tier for got in verdicts if isinstance(got, Route)]
    assert verdicts.count(Undecided(may_be_small_talk=True)) <= 0.05 * len(verdicts)
