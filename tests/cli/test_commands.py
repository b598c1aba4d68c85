"""What the commands say when something is wrong."""

import asyncio
import os
import stat

import pytest
from aiohttp import web

from metabot import first_run, probes
from metabot.config import configure, read_env_file
from metabot.finding import Level
from metabot.launch import pairing_notice
from shared.runtime import EXIT_NEEDS_OWNER
from tests.bench.claude import API_KEY
from tests.bench.loopback import serve
from tests.bench.telegram import TOKEN
from tests.deployed.commands import NOWHERE


@pytest.mark.parametrize("command", ["up", "chat", "init", "status"])
async def test_a_wrong_setting_is_one_line(bot, command):
    (bot.folder / ".env").write_text("METABOT_TIMEZONE=Taipei\n")
    result = await bot.metabot(command)
    assert result.status == EXIT_NEEDS_OWNER == os.EX_CONFIG
    (line,) = result.err.splitlines()
    assert "METABOT_TIMEZONE should be an IANA time zone" in line


async def test_a_home_that_cannot_be_made_is_one_line(bot):
    bot.home.root.write_text("a file")
    assert (await bot.metabot("up")).err == f"metabot: {bot.home.root}: File exists\n"


async def test_init_asks_nothing_of_a_pipe_and_keeps_the_passwords(bot):
    assert (await bot.metabot("init")).status == 0
    password = bot.home.password("gateway").read_text()
    assert (await bot.metabot("init")).status == 0
    assert bot.home.password("gateway").read_text() == password
    assert not (bot.folder / ".env").exists()


async def test_a_first_run_asks_again_until_the_answers_work(bot, monkeypatch, capsys):
    del bot.environment["TELEGRAM_BOT_TOKEN"], bot.environment["ANTHROPIC_API_KEY"]
    answers = iter(["nonsense", "123:revoked", f" {TOKEN} ", "sk-ant-revoked", ""])
    monkeypatch.chdir(bot.folder)
    monkeypatch.setattr("os.environ", bot.environment | {"TZ": "Asia/Taipei"})
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("getpass.getpass", lambda _: next(answers))
    await asyncio.to_thread(first_run.ask_if_new)

    written = bot.folder / ".env"
    assert read_env_file(written) == {
        "TELEGRAM_BOT_TOKEN": TOKEN,
        "ANTHROPIC_API_KEY": "",
        "METABOT_TIMEZONE": "Asia/Taipei",
    }
    assert stat.S_IMODE(written.stat().st_mode) == 0o600
    assert capsys.readouterr().out.count("PROBLEM") == 3


async def test_doctor_names_each_problem_and_its_fix(bot):
    bot.environment |= {
        "TELEGRAM_BOT_TOKEN": "123:revoked",
        "METABOT_LIGHT_MODEL": "claude-heron-1",
        "METABOT_STANDARD_MODEL": "claude-sonnet-4-5",
        "METABOT_DEEP_MODEL": "claude-opus-4-5",
    }
    result = await bot.metabot("doctor")
    assert result.status == 1
    for line in (
        "Telegram refuses TELEGRAM_BOT_TOKEN",
        "claude-heron-1 does not exist; change METABOT_LIGHT_MODEL",
        "claude-sonnet-4-5 is retired; change METABOT_STANDARD_MODEL",
        "claude-opus-4-5 is deprecated",
        "is not running",
    ):
        assert line in result.out


async def test_doctor_goes_on_past_a_server_that_is_down(bot):
    bot.environment["TELEGRAM_API_URL"] = NOWHERE
    result = await bot.metabot("doctor")
    assert "cannot reach 127.0.0.1" in result.out
    assert "claude-opus-5-6 is served" in result.out
    assert TOKEN not in result.out + result.err
    assert API_KEY not in result.out + result.err


async def test_a_webhook_is_a_problem():
    async def answer(_):
        return web.json_response({"ok": True, "result": {"url": "https://elsewhere.test"}})

    app = web.Application()
    app.router.add_get("/{bot}/{method}", answer)
    async with serve(app) as url:
        config = configure({"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_API_URL": url})
        _, webhook = await asyncio.to_thread(list, probes.examine_telegram(config))
    assert webhook.level is Level.BAD
    assert "deleteWebhook" in webhook.text


def test_the_pairing_notice_works_with_or_without_a_link():
    line = 'event=pair_now code=A1 link="https://t.me/a_bot?start=A1" how="send the code"'
    assert "open https://t.me/a_bot?start=A1\n" in pairing_notice(line)
    assert "/start A1\n" in pairing_notice("event=pair_now code=A1")
