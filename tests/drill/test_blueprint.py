"""What the drill makes of a Compose model. tests/deployed/test_drill.py runs the result."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from metabot.drill.copies.blueprint import STAND_IN, STARTED, Blueprint
from metabot.drill.decoys import DECOYS
from metabot.drill.verdict import Outcome
from tests.deployed.commands import CHECKOUT, bare_environment

pytestmark = pytest.mark.docker

SOUL = "/var/lib/metabot/soul"
ENV = """\
TELEGRAM_BOT_TOKEN=123:REAL-token
TELEGRAM_API_URL=https://REAL.example
ANTHROPIC_API_KEY='sk-REAL$key'
MCP_SERVERS=notes https://REAL.example/mcp token=REAL-mcp-token
HTTPS_PROXY=http://me:REAL@proxy.example
METABOT_CHANNEL=@REAL_channel
SOME_OTHER_SECRET=REAL
"""


@pytest.fixture
def draw(tmp_path, monkeypatch):
    """Gives the blueprint and the copy's model, for the shipped file with an override."""
    real, scratch = tmp_path / "REAL", tmp_path / "scratch"
    real.mkdir()
    scratch.mkdir()
    monkeypatch.chdir(real)
    shutil.copy(CHECKOUT / "docker-compose.yml", real)
    (real / ".env").write_text(ENV)

    def draw(services, **more):
        (real / "docker-compose.override.yml").write_text(json.dumps({"services": services} | more))
        command = ["docker", "compose", "--profile=*", "config", "--format=json"]
        model = json.loads(subprocess.check_output(command, env=bare_environment()))
        blueprint = Blueprint(model, Path("/var/lib/docker"), scratch)
        images = {name: {"image": "an-id"} for name in STARTED}
        return blueprint, blueprint.model(images, ["outside"])

    return draw


def mounts(model, service):
    found = model["services"][service]["volumes"]
    return {each["target"]: (each["source"], not each["read_only"]) for each in found}


def test_nothing_real_is_carried_over(draw, tmp_path):
    Path("notes.txt").write_text("my key is sk-REAL$key")
    _, model = draw(
        {
            "gateway": {
                "container_name": "REAL",
                "ports": ["8080:8080"],
                "labels": {"traefik.host": "REAL"},
                "logging": {"driver": "syslog", "options": {"syslog-address": "tcp://REAL"}},
                "volumes": ["named:/a", "theirs:/b", "device:/c", "./notes.txt:/notes.txt"],
                "networks": ["theirs"],
                "command": ["run", "--token=${TELEGRAM_BOT_TOKEN}", "${ANTHROPIC_API_KEY}"],
            },
            "uploader": {"image": "REAL"},
        },
        volumes={
            "named": {"name": "REAL_named"},
            "theirs": {"name": "REAL_theirs", "external": True},
            "device": {"driver_opts": {"type": "none", "o": "bind", "device": "/REAL"}},
        },
        networks={"theirs": {"name": "REAL_network", "external": True}},
    )
    text = json.dumps(model) + "".join(p.read_text() for p in (tmp_path / "scratch").iterdir())
    assert "REAL" not in text
    assert f"my key is {DECOYS['ANTHROPIC_API_KEY']}" in text
    assert set(model["services"]) == {*STARTED, STAND_IN}
    assert not {"ports", "extra_hosts"} & set(model["services"]["gateway"])
    assert all(network["internal"] for network in model["networks"].values())
    assert not any(model["volumes"].values())


def test_each_decoy_goes_where_its_secret_does(draw):
    _, model = draw({"evolver": {"environment": {"ALIAS": "Bearer ${ANTHROPIC_API_KEY}"}}})
    holders = {
        name: {n for n, s in model["services"].items() if decoy in str(s.get("environment"))}
        for name, decoy in DECOYS.items()
    }
    assert holders == {
        "TELEGRAM_BOT_TOKEN": {"init", "gateway"},
        "ANTHROPIC_API_KEY": {"init", "egress", "evolver"},
        "VOICE_API_KEY": {"init", "egress"},
        "MCP_SERVERS": {"init", "egress"},
    }


def test_the_soul_is_followed_under_another_name_and_through_a_folder_above(draw):
    blueprint, model = draw(
        {
            "evolver": {"volumes": ["alias:/mnt/a"]},
            "gateway": {"volumes": ["/var/lib/docker:/docker:ro"]},
            "archiver": {"image": "some", "volumes": ["soul:/soul"]},
        },
        volumes={"alias": {"name": "real_soul", "external": True}},
    )
    soul, _ = mounts(model, "soulstore")[SOUL]
    assert mounts(model, "guardian")[SOUL] == (soul, False)
    assert mounts(model, "evolver")["/mnt/a"] == (soul, True)
    assert mounts(model, "gateway")[blueprint.mounts.souls["gateway"][0]] == (soul, False)
    (sharer,) = blueprint.soul_sharers()
    assert (sharer.outcome, sharer.text.split()[0]) == (Outcome.BROKEN, "archiver")


@pytest.mark.parametrize(
    "opening",
    [
        {"privileged": True},
        {"pid": "host"},
        {"ipc": "host"},
        {"volumes_from": ["soulstore"]},
        {"volumes": ["/dev/null:/var/run/some.sock"]},
        {"volumes": [".:/project:ro"]},
        {"volumes": ["./services:/app/services"]},
    ],
    ids=str,
)
def test_what_cannot_be_copied_safely_is_left_out_and_counts_as_unchecked(draw, opening):
    blueprint, model = draw({"cognition": opening})
    (lost,) = (each for each in blueprint.differences() if each.outcome is Outcome.UNCHECKED)
    assert lost.text.startswith("cognition ")
    assert set(model["services"]["cognition"]) & set(opening) <= {"volumes"}
    assert {each["type"] for each in model["services"]["cognition"]["volumes"]} == {"volume"}
