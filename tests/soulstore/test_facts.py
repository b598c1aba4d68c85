from services.soulstore.memory import facts, finding, forgetting
from shared.clock import Clock
from shared.messages.base import OWNER
from shared.messages.memory import FindToForget, Remember
from tests.bench.souls import open_soul


def remember(soul, text, scope=OWNER, replaces=None):
    facts.keep_for_person(soul, Remember(id=text, scope=scope, text=text, replaces=replaces))


def shown(soul, scope=OWNER):
    return [(each.fact.text, each.fact.superseded) for each in facts.held(soul, scope)]


def test_a_new_fact_leaves_the_known_ones_unread_and_the_view_equal_to_the_file(tmp_path):
    with open_soul(tmp_path, Clock()) as soul:
        remember(soul, "I keep bees")
        remember(soul, "I live in Oslo")
        assert shown(soul) == [("I keep bees", False), ("I live in Oslo", False)]
        bees = facts.held(soul, OWNER)[0]

        remember(soul, "I like tea", scope="7")
        remember(soul, "I live in Turin", replaces=2)
        assert facts.held(soul, OWNER)[0] is bees
        assert shown(soul)[1:] == [("I live in Oslo", True), ("I live in Turin", False)]

        found = finding.find(soul, FindToForget(scope=OWNER, words="keeping BEE"))
        forgetting.erase(soul, found.selection)
        left = [("I live in Oslo", True), ("I live in Turin", False)]
        assert shown(soul) == left

    with open_soul(tmp_path, Clock()) as soul:
        assert (shown(soul), shown(soul, "7")) == (left, [("I like tea", False)])
