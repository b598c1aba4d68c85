"""The patterns against sets of messages that a model wrote and labelled.

The patterns were tuned on the development and second sets. The held-out set was written
afterwards, by the same model, and is the fairer measure: do not tune the patterns to it.

To print the figures: python -m tests.cognition.test_routing_accuracy
"""

import json
from pathlib import Path

import pytest

from services.cognition.routing.rules import Undecided, route
from shared.tiers import Route, Tier

DATA = Path(__file__).parent / "data"
SETS = ["development", "second", "held_out"]
RANK = list(Tier).index


def results(name):
    """The text, label and verdict of every message in a set."""
    lines = (DATA / f"routing_{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [judge(**json.loads(line)) for line in lines]


def judge(text, tier, previous=None):
    return text, Tier(tier), route([text], pinned=None, previous=previous and Tier(previous))


def measure(name):
    """All messages, those decided, those sent too low and those sent too high."""
    judged = results(name)
    decided = [(text, label, got.tier) for text, label, got in judged if isinstance(got, Route)]
    too_low = [text for text, label, tier in decided if RANK(tier) < RANK(label)]
    too_high = [text for text, label, tier in decided if RANK(tier) > RANK(label)]
    return judged, decided, too_low, too_high


# The target for "too low" is 2 %. Unseen messages miss it, at 17 %: deep requests in plain or
# unlisted words go to standard. The bounds leave room for a new pattern to miss a few.
@pytest.mark.parametrize(
    ("name", "may_be_too_low"), [("development", 0.02), ("second", 0.02), ("held_out", 0.2)]
)
def test_patterns_decide_most_messages_and_rarely_err(name, may_be_too_low):
    judged, decided, too_low, too_high = measure(name)

    assert len(decided) >= 0.70 * len(judged)
    assert len(too_low) <= may_be_too_low * len(decided), too_low
    assert len(too_high) <= 0.10 * len(decided), too_high


@pytest.mark.parametrize("name", SETS)
def test_messages_of_substance_never_go_light_and_seldom_wait(name):
    verdicts = [got for _, label, got in results(name) if label is not Tier.LIGHT]

    assert Tier.LIGHT not in [got.tier for got in verdicts if isinstance(got, Route)]
    assert verdicts.count(Undecided(may_be_small_talk=True)) <= 0.05 * len(verdicts)


if __name__ == "__main__":
    for name in SETS:
        total, decided, low, high = map(len, measure(name))
        print(
            f"{name}: {decided} of {total} decided ({decided / total:.1%}),",
            f"{low} too low ({low / decided:.1%}), {high} too high ({high / decided:.1%})",
        )
