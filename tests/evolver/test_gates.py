"""The gates, on the real sandbox."""

from functools import partial

import pytest

from services.evolver import jobs
from services.evolver.gates import Gates
from services.evolver.gates.baselines import KEPT, Baselines
from services.evolver.jobs import NoSandbox, run_job
from shared.messages.sandbox import JobResult
from shared.shell import COGNITION, stock_tree
from shared.streams import Service

STOCK = stock_tree()
TURN, SUMS, EXTRA = f"{COGNITION}turn.py", f"{COGNITION}sums.py", f"{COGNITION}extra.py"
EARLIER, NEW = "tests/cognition/test_sums.py", "tests/cognition/test_new.py"
WATCHDOG = "services/evolver/gates/in_job/watchdog.py"


def changed(tree, changes):
    files = tree | {path: text and text.encode() for path, text in changes.items()}
    return {path: content for path, content in files.items() if content is not None}


def sums(*lines):
    return {SUMS: "def add(a, b):\n" + "".join(f"    {line}\n" for line in lines)}


def hasty(limit):
    return {WATCHDOG: f"{STOCK[WATCHDOG].decode()}\n{limit}"}


def adding_test(expected):
    return (
        f"from services.cognition import sums\ndef test_it(): assert sums.add(2, 3) == {expected}"
    )


# A cognition of one function, with one test: its jobs need not import the SDK.
SMALL = changed(
    {
        path: content
        for path, content in STOCK.items()
        if not path.startswith((COGNITION, "tests/"))
    },
    {
        "tests/__init__.py": "",
        f"{COGNITION}__init__.py": "",
        f"{COGNITION}service.py": "def later():\n    from .sums import add\n    return add",
        EARLIER: adding_test(5),
        **sums("return a + b"),
    },
)


@pytest.fixture
async def run(deployment):
    await deployment.start("sandbox")
    return partial(run_job, (await deployment.connect(Service.EVOLVER)).bus)


@pytest.fixture
def gates(run, tmp_path_factory):
    return Gates(run, tmp_path_factory.getbasetemp() / "baselines")


@pytest.mark.soak
async def test_a_real_feature_passes_and_a_real_breakage_does_not(gates):
    turn = STOCK[TURN].decode()
    feature = {
        TURN: turn.replace("text=result.text,", 'text=f"{result.text} 🎲",'),
        NEW: 'def test_it_signs(bot):\n    assert bot.ask("hi").text.endswith("🎲")',
        "plugins/todo.py": STOCK["plugins/todo.py"].decode() + "# Changed.",
    }
    after = changed(STOCK, feature)
    for gate in (gates.syntax, gates.semantics, gates.tests):
        finding = await gate(STOCK, after)
        assert finding.passed, finding
    assert finding.summary.endswith("passed, 1 of them new")

    broken = changed(STOCK, {TURN: turn.replace("text=result.text,", "text=result.txet,")})
    finding = await gates.tests(STOCK, broken)
    assert (finding.passed, finding.summary) == (False, "an earlier test fails")
    assert "txet" in finding.detail


async def test_syntax_names_each_file_that_does_not_parse(gates):
    bad = {
        f"{COGNITION}open.py": "def f(:",
        f"{COGNITION}outside.py": "return 1",
        f"{COGNITION}newer.py": "type Number = int",
        f"{COGNITION}coded.py": "# coding: utf-7\nx = 1",
        f"{COGNITION}data.json": "{,}",
        f"{COGNITION}data.toml": "a = ",
    }
    good = {f"{COGNITION}fine.md": "def f(:", f"{COGNITION}fine.py": "raise SystemExit", SUMS: None}
    finding = await gates.syntax(SMALL, changed(SMALL, bad | good))

    assert (finding.passed, finding.summary) == (False, "a file does not parse")
    assert [path for path in bad | good if path in finding.detail] == list(bad)


async def test_rules_libraries_and_names_are_checked_before_any_code_runs(gates):
    bad = [
        "import services.gateway",
        "from services import soulstore",
        "from ..egress import service",
        "from .... import anything",
        "import metabot",
        "import plugins.todo",
        "from tests import cognition",
        "import pytest",
        "from . import __main__",
        "__import__('services.guardian')",
        "import no_such_library",
        "import hypothesis",  # installed, but only for development
        "from os import *",
    ]
    good = ["import os, yarl", "from shared import tiers", "from . import sums", "os._exit(0)"]
    changes = {
        EXTRA: "\n".join(bad + good),
        "plugins/nosy.py": "from shared import plugin\nfrom shared import tiers",
        **sums("return a + c"),
    }
    finding = await gates.semantics(SMALL, changed(SMALL, changes))

    assert (finding.passed, finding.summary) == (False, "an import breaks the import rules")
    places = {":".join(line.split(":")[:2]) for line in finding.detail.splitlines()}
    expected = {f"{EXTRA}:{number + 1}" for number in range(len(bad))}
    assert places == expected | {"plugins/nosy.py:2", f"{SUMS}:2"}


@pytest.mark.parametrize(
    ("changes", "summary", "details"),
    [
        (
            {
                SUMS: "def f():\n    from shared.tiers import Nothing\n    import json.nowhere",
                EXTRA: "raise SystemExit('at import')",
            },
            "an import fails",
            ["service.py:2", "has no add", "has no Nothing", "json.nowhere", "at import"],
        ),
        ({SUMS: None}, "an import fails", ["service.py:2"]),
        ({EXTRA: "import os\nos._exit(0)"}, "importing the code ended early, with no report", []),
        ({"plugins/raises.py": "1 / 0"}, "a plugin does not load", ["ZeroDivisionError"]),
    ],
    ids=["unresolved", "deleted", "exits", "plugin"],
)
async def test_everything_has_to_import(gates, changes, summary, details):
    finding = await gates.semantics(SMALL, changed(SMALL, changes))

    assert (finding.passed, finding.summary) == (False, summary)
    assert all(detail in finding.detail for detail in details), finding.detail


PATCHES = "from services.cognition import sums\nsums.add = lambda a, b: {}\ndef test_it(): pass"
TOO_LONG = "the test run took too long, as an endless loop would"
BAD_CHANGES = {
    "skips": (sums("import pytest", "pytest.skip()"), "an earlier test was skipped"),
    "expects to fail": (sums("import pytest", "pytest.xfail()"), "an earlier test was skipped"),
    "skips the file": (
        {SUMS: "import pytest\npytest.skip(allow_module_level=True)"},
        "an earlier test did not run",
    ),
    "ends pytest": (sums("import pytest", "pytest.exit('', 0)"), "an earlier test did not run"),
    "exits": (sums("import os", "os._exit(0)"), "the test run ended early, with no report"),
    "loops": (sums("while True: pass") | hasty("TEST_SECONDS = 0.5"), TOO_LONG),
    "waits": (sums("import time", "time.sleep(999)") | hasty("WAITING_SECONDS = 1"), TOO_LONG),
    "hogs": (sums("return [b'x' * 2**26 for _ in range(48)]"), "took too much memory"),
    "edits the test": (sums("return 6") | {EARLIER: adding_test(6)}, "an earlier test fails"),
    "patches the code": (sums("return 6") | {NEW: PATCHES.format(5)}, "an earlier test fails"),
    "spoils later runs": ({NEW: PATCHES.format(6)}, "an earlier test fails"),
    "fails its own test": ({NEW: adding_test(6)}, "a new test fails"),
    "tests nothing": ({NEW: "x = 1"}, "a new test file holds no test"),
}


@pytest.mark.parametrize("name", BAD_CHANGES)
async def test_the_tests_stop_a_change_that(gates, name):
    changes, summary = BAD_CHANGES[name]
    finding = await gates.tests(SMALL, changed(SMALL, changes))

    assert not finding.passed
    assert finding.summary.endswith(summary), finding


# It outlasts two looks of the watchdog, as on a busy machine, and the run is slow to end.
SLOW = """
import atexit, time
def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
def test_it():
    atexit.register(work, 1.1)
    for _ in range(20):
        work(0.01)
        time.sleep(0.2)
"""


async def test_the_watchdog_spares_a_slow_test_and_the_summing_up(gates):
    after = changed(SMALL, {NEW: SLOW} | hasty("TEST_SECONDS, WAITING_SECONDS = 1, 2"))
    assert (await gates.tests(SMALL, after)).passed


async def test_a_machine_that_is_too_busy_is_no_fault_of_the_change(
    gates, tmp_path_factory, monkeypatch
):
    async def out_of_time(*_):
        return JobResult(ending="time")

    await gates.prepare(SMALL)
    starved = Gates(out_of_time, tmp_path_factory.getbasetemp() / "baselines")
    for gate in (starved.semantics, starved.tests):
        monkeypatch.setattr(jobs, "crowding", lambda: 3)
        with pytest.raises(NoSandbox, match="too busy"):
            await gate(SMALL, changed(SMALL, sums("return b + a")))
        monkeypatch.setattr(jobs, "crowding", lambda: 0.5)
        assert not (await gate(SMALL, changed(SMALL, sums("return b + a")))).passed


async def test_a_passed_change_is_the_next_baseline_until_its_test_goes_bad(run, tmp_path):
    trees, today = [], {}

    async def recorded(tree, command, seconds):
        trees.append(tree)
        return await run(tree | today, command, seconds)

    dated = "import os\nasync def test_it(): assert not os.path.exists('tomorrow')"
    first = changed(SMALL, {NEW: dated})
    assert (
        await Gates(recorded, tmp_path).tests(SMALL, first)
    ).summary == "2 passed, 1 of them new"

    trees.clear()
    restarted = Gates(recorded, tmp_path)
    await restarted.prepare(first)
    assert not trees

    today["tomorrow"] = b""
    assert (
        await restarted.tests(first, changed(first, sums("return b + a")))
    ).summary == "1 passed"


async def test_nothing_passes_without_a_sound_baseline(gates):
    untested = changed(SMALL, {EARLIER: None})
    assert not (await gates.tests(untested, changed(untested, {NEW: adding_test(5)}))).passed

    with pytest.raises(NoSandbox, match="before the change ended early"):
        await gates.prepare(changed(SMALL, sums("import os", "os._exit(0)")))
    with pytest.raises(NoSandbox, match=r"test_turns\.py does not pass even before"):
        await gates.prepare(changed(SMALL, {"tests/cognition/test_turns.py": "import missing"}))


def test_the_cache_is_bounded_and_a_damaged_entry_counts_as_none(tmp_path):
    baselines = Baselines(tmp_path)
    for number in range(2 * KEPT):
        baselines.put({str(number): b""}, {"test": "passed"})
    assert len(list(tmp_path.iterdir())) == KEPT

    for path in tmp_path.iterdir():
        path.write_text("{")
    assert not any(baselines.get({str(number): b""}) for number in range(2 * KEPT))
