"""`.env` as people really save it."""

import json
import re

import pytest

from metabot.config import configure, load, read_env_file
from metabot.problem import Problem
from shared.settings import VARIABLES
from tests.deployed.commands import CHECKOUT, bare_environment, run

CLEAN = {"METABOT_OWNER_ID": "42", "METABOT_TIMEZONE": "Asia/Taipei"}
SPELLINGS = {
    "clean": "METABOT_OWNER_ID=42\nMETABOT_TIMEZONE=Asia/Taipei\n",
    "notepad": "\ufeffMETABOT_OWNER_ID=42\r\n\r\nMETABOT_TIMEZONE=Asia/Taipei",
    "quotes": "METABOT_OWNER_ID='42'\nMETABOT_TIMEZONE=\"Asia/Taipei\"\n",
    "spaces": "  METABOT_OWNER_ID = 42  \nMETABOT_TIMEZONE\t=\tAsia/Taipei\n",
    "export": "export METABOT_OWNER_ID=42\nexport METABOT_TIMEZONE='Asia/Taipei'\n",
    "comments": "# 我的\nMETABOT_OWNER_ID=42 # me\nMETABOT_TIMEZONE='Asia/Taipei'\t# $HOME\n",
    "repeated": "METABOT_OWNER_ID=7\nMETABOT_TIMEZONE=Asia/Taipei\nMETABOT_OWNER_ID=42\n",
}
INTERNAL = {
    "METABOT_REDIS_URL",
    "METABOT_EGRESS_URL",
    "METABOT_EGRESS_HOST",
    "METABOT_METRICS_HOST",
    "METABOT_INSTANCE",
    "METABOT_CONTAINED",
}


@pytest.fixture
def env_file(tmp_path):
    return tmp_path / ".env"


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_it_reads_like_a_clean_one(env_file, spelling):
    env_file.write_bytes(SPELLINGS[spelling].encode())
    assert read_env_file(env_file) == CLEAN


@pytest.mark.docker
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_compose_reads_it_the_same(env_file, spelling):
    env_file.write_bytes(SPELLINGS[spelling].encode())
    project = ["-f", CHECKOUT / "docker-compose.yml", "--project-directory", env_file.parent]
    command = ["docker", "compose", *project, "config", "--format=json"]
    model = json.loads(run(command, env_file.parent, bare_environment()).out)
    assert CLEAN.items() <= model["services"]["gateway"]["environment"].items()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("METABOT_OWNER_ID=42".encode("utf-16"), "UTF-16"),
        (b"A=1\n\n\n123:sesame\n", "line 4: should read NAME=value"),
        (b"ANTHROPIC_API_KEY='sesame\n", "line 1: should read NAME=value"),
        (b"ANTHROPIC_API_KEY: sesame\n", "line 1: should read NAME=value"),
        (b"ANTHROPIC_API_KEY= # sesame\n", "a comment but no value"),
        (b"ANTHROPIC_API_KEY=sesame\t# mine\n", "a tab before its comment"),
        (b"HTTPS_PROXY=http://me:$sesame@proxy\n", "'single quotes'"),
        (b"METABOT_TIME_ZONE=UTC\n", "did you mean METABOT_TIMEZONE?"),
        (b"TELEGRAM_TOKEN=sesame\n", "did you mean TELEGRAM_BOT_TOKEN?"),
        (b"anthropic_api_key=sesame\n", "did you mean ANTHROPIC_API_KEY?"),
        (b"METABOT_FAVOURITE_BIRD=heron\n", ".env.example lists them"),
    ],
)
def test_a_fault_is_named_without_quoting_the_value(env_file, content, cause):
    env_file.write_bytes(content)
    with pytest.raises(Problem, match=re.escape(cause)) as caught:
        read_env_file(env_file)
    assert "sesame" not in str(caught.value)


def test_the_real_environment_wins(env_file, monkeypatch):
    env_file.write_text(SPELLINGS["clean"])
    monkeypatch.chdir(env_file.parent)
    monkeypatch.setattr("os.environ", {"METABOT_OWNER_ID": "7"})
    settings = load().settings
    assert (settings.owner_id, settings.timezone.key) == (7, "Asia/Taipei")


def test_the_example_holds_every_setting_with_a_valid_value(env_file):
    env_file.write_text(re.sub(r"(?m)^#(?=\w)", "", (CHECKOUT / ".env.example").read_text()))
    example = configure(read_env_file(env_file)).environment
    assert set(VARIABLES) - set(example) == INTERNAL


def test_compose_passes_every_setting_on():
    named = set(re.findall(r"(?m)^ +(\w+):", (CHECKOUT / "docker-compose.yml").read_text()))
    assert set(VARIABLES) - named <= INTERNAL
