"""What the stories of the inner life share: a scripted mind, and days that pass."""

import json
from datetime import UTC, datetime, timedelta

from tests.bench.bot import OWNER
from tests.bench.claude import Say
from tests.bench.claude_rules import output_format
from tests.bench.waiting import until

FIRST_DAY = datetime(2027, 3, 1, tzinfo=UTC)
DREAM = "I married a heron in Lisbon."


class Mind:
    """Answers each form. Set `reflect` to a function from the day's record to more findings."""

    def __init__(self, bot):
        self.bot, self.reflect = bot, lambda _: {}
        bot.claude.verdict = self._answer

    def asked(self, form):
        return [each for each in self.bot.claude.requests if form_of(each) == form]

    def _answer(self, request):
        match form_of(request):
            case "Findings":
                found = self.reflect(day := json.loads(request.last_user_text))
                plain = {"insights": [f"We talked on {day['day']}."]}
                return plain | found if isinstance(found, dict) else found
            case "DiaryPage":
                return {
                    "content": f"Dear diary, {json.loads(request.last_user_text)['day']} was fine."
                }
            case "Dreamt":
                return {"content": DREAM, "question": "Do herons mate for life?"}
        return None


def form_of(request):
    return (output_format(request.body) or {}).get("schema", {}).get("title")


def cite(day, words, **more):
    turns = (*day["turns"], *day.get("earlier_wishes", ()))
    return {"turn": next(t["id"] for t in turns if words in t["owner"]), "quote": words, **more}


async def wake(bot, **settings):
    bot.clock.set(FIRST_DAY + timedelta(hours=9))
    mind = Mind(bot)
    await bot.start_guarded(**{"METABOT_INNER_LIFE": "on"} | settings)
    await bot.idle()
    return mind


async def go_to(bot, day, hour):
    """Days count from 1. The heartbeat there is recorded when this returns."""
    await bot.idle()
    before = bot.last_heartbeat()
    bot.clock.set(FIRST_DAY + timedelta(days=day - 1, hours=hour))
    await until(lambda: bot.last_heartbeat() != before, what="a heartbeat")


async def sleep_after(bot, day):
    """To four in the morning, and the end of the night's work."""
    await go_to(bot, day + 1, 4)
    await is_over(bot, f"dream:{(FIRST_DAY + timedelta(days=day - 1)).date()}")


async def is_over(bot, duty, timeout=20):
    await until(lambda: efforts(bot).get(duty, {}).get("is_over"), timeout, what=duty)


def efforts(bot):
    roster = bot.soul / "duties.json"
    return json.loads(roster.read_bytes())["efforts"] if roster.exists() else {}


def lines(bot, notebook):
    path = bot.soul / f"{notebook}.jsonl"
    return list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []


def traits(bot):
    stored = json.loads((bot.soul / "identity.json").read_bytes())["core_traits"]
    return {name: trait["value"] for name, trait in stored.items()}


async def say(bot, text, *steps, user=OWNER, **fields):
    """A turn on the standard tier, or a command. Returns the answer, whatever else is sent."""
    await bot.idle()
    if text.startswith("/"):
        return await bot.ask(text, user)
    *work, answer = steps or [Say("I see.")]
    bot.claude.script(*work, answer)
    before = len(bot.telegram.messages(user))
    bot.telegram.say(user, f"? {text}", **fields)

    def answered():
        return next(
            (m for m in bot.telegram.messages(user)[before:] if answer.text in m.text), None
        )

    message = await until(answered, what="the answer")
    await bot.idle()
    return message
