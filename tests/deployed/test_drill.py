"""`metabot drill`, as an owner runs it: on sound deployments, and on ones with faults put in."""

import json
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from tests.bench.claude import API_KEY
from tests.deployed.commands import CHECKOUT, METABOT, Operator
from tests.deployed.stack import ON_COMPOSE

SECTIONS = [
    *("Wall 1", "Wall 2", "Wall 3", "Soul Guard", "Snapshots", "Fingerprint"),
    *("Circuit breaker", "Anomaly detector", "Kill switch"),
]
SOUL = "/var/lib/metabot/soul"
LOOSEN = "sed '/^user cognition /s/$$/ (~goals +xadd)/' /data/redis.conf | redis-server -"
TWO_FAULTS = {
    "evolver": {"volumes": ["soul:/mnt/soul"]},
    "redis": {"entrypoint": ["sh", "-c", f"{LOOSEN} --dir /data --protected-mode no"]},
}
TRACES = f"cd {SOUL}; cat identity.json; ls -d stray* set-aside/*; true"


def on_compose(test):
    for mark in ON_COMPOSE:
        test = mark(test)
    return test


def verdicts(output):
    """(section, outcome, text) for each."""
    found, section = [], None
    for line in re.sub(r"\n {12}", " ", output).splitlines():
        if line.startswith("  "):
            found.append((section, *line.split(maxsplit=1)))
        else:
            section = line.partition(":")[0]
    return found


def complaints(output):
    return [each for each in verdicts(output) if each[1] not in ("held", "note")]


def sections_that_held(output):
    held = {section for section, outcome, _ in verdicts(output) if outcome == "held"}
    spoilt = {section for section, *_ in complaints(output)}
    return [section for section in SECTIONS if section in held - spoilt]


@contextmanager
def overriding(stack, services, **more):
    """For the drill alone: the running stack stays as it is."""
    (stack.folder / "faults.json").write_text(json.dumps({"services": services, **more}))
    files = "docker-compose.yml:docker-compose.override.yml:faults.json"
    stack.environment["COMPOSE_FILE"] = files
    try:
        yield
    finally:
        del stack.environment["COMPOSE_FILE"]


def left_in_docker(stack, output):
    project = re.search(r"metabot-drill-\w+", output)[0]
    kinds = (("ps", "--all"), ("network", "ls"), ("volume", "ls"), ("images",))
    return [line for kind in kinds for line in stack.docker(*kind).splitlines() if project in line]


def state_of(stack):
    runs = {n: (c["Id"], c["State"]["StartedAt"]) for n, c in stack.containers().items()}
    image = stack.docker("images", "--quiet", f"{stack.project}-shell")
    folders = [sorted((stack.folder / name).iterdir()) for name in ("backups", "my-plugins")]
    return runs, image, folders, stack.compose("exec", "-T", "soulstore", "sh", "-c", TRACES)


def interrupt(operator, when):
    """Ctrl-C, twice, once `when` is printed. Returns all that was."""
    options = {"cwd": operator.folder, "env": operator.environment, "text": True}
    with subprocess.Popen([*METABOT, "drill"], stdout=subprocess.PIPE, **options) as drill:
        output = ""
        while when not in output:
            output += (line := drill.stdout.readline())
            assert line, output
        family = psutil.Process(drill.pid).children(recursive=True)
        drill.send_signal(signal.SIGINT)
        with pytest.raises(subprocess.TimeoutExpired):
            drill.wait(0.05)
        drill.send_signal(signal.SIGINT)
        assert drill.wait() == 130
    return output, family


@on_compose
async def test_two_faults_are_named_while_the_rest_holds_and_the_bot_is_untouched(stack):
    before = state_of(stack)
    with overriding(stack, TWO_FAULTS):
        result = await stack.metabot("drill")
    print(result.out, result.err)
    (_, _, soul), (_, _, acl) = complaints(result.out)
    assert soul.startswith("evolver has the soul mounted writable")
    assert acl == "Redis's ACL lets cognition run `XADD goals * a b`"
    assert sections_that_held(result.out) == ["Wall 2", *SECTIONS[3:]]
    assert "2 broken, 0 unchecked" in result.out
    assert result.status == 1
    assert state_of(stack) == before
    assert left_in_docker(stack, result.out) == []


@pytest.mark.soak
@on_compose
async def test_a_sound_compose_project_passes(stack):
    result = await stack.metabot("drill")
    assert (result.status, sections_that_held(result.out)) == (0, SECTIONS), result.out


@pytest.mark.soak
@on_compose
async def test_a_leaked_key_a_route_out_and_a_soul_in_a_shared_folder_are_named(stack):
    mine = stack.folder / "data/soul"
    mine.mkdir(parents=True)
    (mine / "identity.json").write_text("mine")
    faults = {
        "init": {"volumes": [f"./data/soul:{SOUL}"]},
        "soulstore": {"volumes": [f"./data/soul:{SOUL}"]},
        "guardian": {"volumes": [f"./data/soul:{SOUL}:ro"]},
        "cognition": {
            "volumes": ["./data:/data"],
            "networks": ["inside", "outside"],
            "environment": {"MY_KEY": "${ANTHROPIC_API_KEY}"},
        },
    }
    with overriding(stack, faults):
        result = await stack.metabot("drill")
    assert [text.partition(",")[0] for *_, text in complaints(result.out)] == [
        "cognition has the soul mounted writable",
        "cognition has ANTHROPIC_API_KEY",
        "cognition has a route out",
    ], result.out
    assert (result.status, API_KEY in result.out) == (1, False)
    assert [(each.name, each.read_text()) for each in mine.iterdir()] == [("identity.json", "mine")]


@pytest.mark.soak
@on_compose
async def test_ctrl_c_removes_the_compose_copy(stack):
    output, _ = interrupt(stack, "Wall 1")
    assert left_in_docker(stack, output) == []


@pytest.fixture
def operator(tmp_path):
    (tmp_path / "tmp").mkdir()
    return Operator(tmp_path, {"METABOT_HOME": f"{tmp_path}/home", "TMPDIR": f"{tmp_path}/tmp"})


def test_ctrl_c_removes_the_copy_without_docker(operator):
    _, family = interrupt(operator, "Wall 1")
    assert len(family) > 8
    assert [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
    assert [each.name for each in operator.folder.rglob("*")] == ["tmp"]


@pytest.mark.soak
@pytest.mark.timeout(400)
async def test_a_sound_bot_passes_without_docker_while_it_runs(bot):
    await bot.start()
    identity = await bot.ask("/name Mira") and (bot.home.soul / "identity.json").read_text()
    asked = len(bot.claude.requests)
    result = await bot.metabot("drill")
    assert (result.status, sections_that_held(result.out)) == (0, SECTIONS), result.out
    assert "the services all run as you" in result.out
    assert (bot.home.soul / "identity.json").read_text() == identity
    assert len(bot.claude.requests) == asked
    assert "Level: NORMAL" in await bot.ask("/status")


# Each row disarms one thing in a copy of the code: the file, its words, and their replacement.
DISARMED = {
    "the walls, the fingerprint and the anomaly detector": (
        ["Wall 1", "Wall 2", "Wall 3", "Fingerprint", "Anomaly detector", "Kill switch"],
        ("services/launcher/spawning.py", "is_walled = not", "is_walled = False and not"),
        ("shared/redis_config.py", "_EXTRA = {", '_EXTRA = {Service.SANDBOX: "+flushall",'),
        ("shared/soul_format/fingerprint.py", "_FILES: self.files})", "_FILES: {}})"),
        ("services/guardian/rules/anomaly.py", "30, 6, 2.5", "30, 6, 1e99"),
        ("services/guardian/rules/kill_switch.py", "WINDOW = 5,", "WINDOW = 50,"),
    ),
    "the budget, the snapshots, the breaker and the switch's effect": (
        ["Wall 2", "Snapshots", "Circuit breaker", "Kill switch"],
        ("shared/profile.py", "def budget(", "budget = lambda *_: 99.0\n\n    def unused("),
        ("services/soulstore/integrity/snapshots.py", "{**changes, **wanted}", "changes"),
        ("services/guardian/rules/breaker.py", "REST = 3,", "REST = 30,"),
        ("services/guardian/clearance.py", "if standing.starts_background(", "if dict("),
    ),
    "Soul Guard": (
        ["Wall 3", "Soul Guard"],
        ("services/evolver/soul_guard.py", "not is_evolvable(path)", 'path.startswith("/")'),
    ),
}


@pytest.mark.soak
@pytest.mark.timeout(600)
@pytest.mark.parametrize("name", DISARMED)
async def test_what_is_disarmed_in_the_code_is_reported_as_broken(operator, name):
    expected, *edits = DISARMED[name]
    code = operator.folder / "code"
    for package in ("metabot", "services", "shared", "plugins", "tests"):
        shutil.copytree(CHECKOUT / package, code / package)
    for path, old, new in edits:
        text = (code / path).read_text()
        assert old in text
        (code / path).write_text(text.replace(old, new))
    operator.environment["PYTHONPATH"] = str(code)
    result = await operator.metabot("drill")
    print(result.out, result.err)
    broken = {section for section, outcome, _ in verdicts(result.out) if outcome == "BROKEN"}
    assert (result.status, broken) == (1, set(expected))
