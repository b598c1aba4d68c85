"""What the stories of evolution share."""

import json
import re
import subprocess

from tests.bench.bot import OWNER
from tests.bench.server import step_from
from tests.bench.waiting import until

GATE_SECONDS = 100


async def evolve(bot, steps, goal="add a /dice command"):
    """Returns how it ended, or its request for approval."""
    bot.claude.code(*(step_from(step) if isinstance(step, dict) else step for step in steps))
    await bot.idle()
    number = re.search(r"evolution (\d+)", await bot.ask(f"/evolve {goal}"))[1]
    return await outcome(bot, number)


async def outcome(bot, number):
    def told():
        return next((t for t in bot.texts() if t.startswith(f"Evolution {number} ")), None)

    return await until(told, GATE_SECONDS)


def board(bot, number=1):
    (text,) = (t for t in bot.texts() if t.startswith(f"Evolution {number}: "))
    return text


async def shows(bot, line, number=1):
    def is_shown():
        return any(t.startswith(f"Evolution {number}: ") and line in t for t in bot.texts())

    await until(is_shown, GATE_SECONDS, what=line)


async def pass_probation(bot, number=1):
    await shows(bot, "⏳ 14.", number)
    records = bot.deployment.home.guardian / "records.json"
    await until(lambda: '"passed_test_turn": false' not in records.read_text())
    await bot.heartbeats(1)
    await bot.hears(f"Evolution {number} has passed its probation")


async def answers_to(bot, command, start):
    async def does():
        await bot.idle()
        return (await bot.ask(command)).startswith(start)

    await until(does, what=f"{command} to say {start}")


def narrative(bot):
    lines = (bot.soul / "narrative.jsonl").read_text().splitlines()
    return [event["summary"] for event in map(json.loads, lines) if event["type"] == "evolution"]


def approve_button(bot):
    return bot.telegram.buttons(OWNER)["Approve"]


def git(folder, *arguments):
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
