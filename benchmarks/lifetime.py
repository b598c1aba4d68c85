"""What takes metabot hours or days, on a clock that jumps. The services share this process."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.harness import QUESTION, Results
from benchmarks.history import write_history
from benchmarks.prose import DAY, Prose
from services.egress.prices import Tokens, rate_for
from shared.bus import Patience
from tests.bench.bot import OWNER, SERVICES, Bot, stand_ins
from tests.bench.claude import CHARS_PER_TOKEN, Browse, Call, Request, Say, Step
from tests.bench.claude_rules import blocks
from tests.bench.deployment import Deployment
from tests.bench.redis_server import local_redis
from tests.bench.waiting import until
from tests.stories.nights import FIRST_DAY, form_of, go_to, is_over

_LOOKED_UP = QUESTION, "How do noise-cancelling headphones work?"
_WORDS = {"haiku": (15, 0), "sonnet": (120, 100), "opus": (450, 600)}  # of answer and of thought


async def day(folder: Path, out: Results) -> None:
    """Forty messages from 08:00 to 23:00, 22 minutes apart, after a year of such."""
    messages = DAY["messages"]
    write_history(folder / "data/soul", 365, 365 * len(messages), FIRST_DAY)
    async with _running(folder, FIRST_DAY + timedelta(hours=7)) as bot:
        for number, text in enumerate(messages):
            await go_to(bot, 1, 8 + 15 * number / len(messages))
            await _say(bot, text)
        await _night(bot, 1)
    chat = [r for r in bot.claude.requests if any(text in _asked(r) for text in messages)]
    out["chat_usd"] = _usd(chat)
    out["chat_uncached_usd"] = _usd(chat, _uncached)
    out["background_usd"] = _usd(bot.claude.requests) - out["chat_usd"]
    out["chat_calls"] = dict(Counter(request.model for request in chat))
    out["background_calls"] = len(bot.claude.requests) - len(chat)
    for name in chat[0].usage:
        out[name] = sum(request.usage[name] for request in chat)


async def young(folder: Path, out: Results) -> None:
    """A question on the sixth morning, with each notebook begun and a finding that matches it."""
    write_history(folder / "data/soul", 4, 4 * 20, FIRST_DAY)
    async with _running(folder, FIRST_DAY + timedelta(hours=7)) as bot:
        for question in _LOOKED_UP:
            await _say(bot, f"/curiosity add {question}")
        for text in DAY["messages"][:12]:
            await _say(bot, text)
        await bot.pulses()  # or guardian would hear of these messages at noon, and not rest
        await go_to(bot, 1, 12)
        found = bot.soul / "knowledge.jsonl"
        await until(lambda: all(each in found.read_text() for each in _LOOKED_UP))
        await _night(bot, 1)
        await go_to(bot, 2, 6)
        for name, question in zip(
            ("with_thread_chars", "new_thread_chars"), _LOOKED_UP, strict=True
        ):
            seen = len(bot.claude.requests)
            await _say(bot, question)
            calls = [each for each in bot.claude.requests[seen:] if question in _asked(each)]
            out[name] = sum(each.size.total for each in calls)
            await _say(bot, "/new")


async def heartbeat(folder: Path, out: Results) -> None:
    """The CPU time of the threads beside the event loop, where all work on the soul is done."""
    if not (folder / "data/soul").exists():
        write_history(folder / "data/soul", 14, 14 * 40)  # enough to fill what a heartbeat reads
    noon = datetime.now(UTC).replace(hour=12)
    async with _running(folder, noon) as bot:
        await until(lambda: any(bot.deployment.home.backups.glob("soul-*.zip")), 120, "the backup")
        used = []
        for _ in range(20):
            await bot.heartbeats()
            await asyncio.sleep(0.1)
            used.append(time.process_time() - time.thread_time())
    out["cpu_ms"] = 1000 * median(b - a for a, b in pairwise(used))


@asynccontextmanager
async def _running(folder: Path, now: datetime) -> AsyncIterator[Bot]:
    for name in (*SERVICES, "guardian", "sandbox", "evolver"):  # outside a start's time limit
        import_module(f"services.{name}.service")
    import_module("services.gateway.telegram.channel")
    with local_redis(folder) as redis:
        async with stand_ins(Deployment(redis, folder / "data")) as bot:
            del bot.environment["METABOT_INNER_LIFE"], bot.environment["METABOT_QUIET_HOURS"]
            # Pulses are quick here. Looking less often than they come would find guardian silent.
            bot.deployment.patience = Patience(sweep_every=0.2)
            bot.clock.set(now)
            bot.claude.always = bot.claude.verdict = _Wordy(bot)
            await bot.start_guarded()
            yield bot


class _Wordy:
    """Writes as much as a real model would."""

    def __init__(self, bot: Bot) -> None:
        self._bot, self._prose = bot, Prose(seed=2)

    def __call__(self, request: Request) -> Step:
        prose, text, tools = self._prose, request.last_user_text, request.body.get("tools", [])
        words, thought = _WORDS[request.model.split("-")[1]]
        thinking = prose(thought) if thought else None
        if request.is_classifier:
            forms = {
                "Findings": {"insights": [prose(60)] * 4, "questions": [prose(10), prose(10)]},
                "DiaryPage": {"content": prose(200)},
                "Dreamt": {"content": prose(150), "question": prose(10)},
                "Draft": {"worth_sending": False, "text": ""},
            }
            form = forms.get(form_of(request), {"tier": "standard"})
            return Say(json.dumps(form), thinking)
        if [tool["name"] for tool in tools] == ["web_search"]:
            urls = [f"https://example.test/articles/found/{n}" for n in range(3)]
            return Browse(prose(150), urls, usage={"input_tokens": 12_000})
        for start, (tool, given) in DAY["tools"].items():
            if text.startswith(start) and tools:
                return Call(tool, given, thinking=thinking)
        return Say(prose(words), thinking)


async def _say(bot: Bot, text: str) -> None:
    await bot.ask(text, OWNER)
    await bot.idle()


async def _night(bot: Bot, after: int) -> None:
    await go_to(bot, after + 1, 4)
    await is_over(bot, f"dream:{(FIRST_DAY + timedelta(days=after - 1)).date()}", 60)


def _asked(request: Request) -> list[str]:
    """What the person said, if the call serves a turn."""
    if form_of(request) or len(request.body.get("tools", [])) == 1:
        return []
    return request.text.split("\n")


def _billed(request: Request) -> Tokens:
    """The stand-in does not say which writes were for an hour: those of a system so marked."""
    usage, size = request.usage, request.size
    written = usage["cache_creation_input_tokens"]
    is_long = any(b.get("cache_control", {}).get("ttl") for b in blocks(request.body.get("system")))
    unread = max(size.tools + size.system - size.cache_read, 0) // CHARS_PER_TOKEN
    for_an_hour = min(written, unread) if is_long else 0
    return Tokens(
        input=usage["input_tokens"],
        output=usage["output_tokens"],
        cache_read=usage["cache_read_input_tokens"],
        cache_write_5m=written - for_an_hour,
        cache_write_1h=for_an_hour,
        searches=usage.get("server_tool_use", {}).get("web_search_requests", 0),
    )


def _uncached(request: Request) -> Tokens:
    billed = _billed(request)
    return Tokens(input=billed.prompt, output=billed.output, searches=billed.searches)


def _usd(requests: list[Request], tokens: Callable[[Request], Tokens] = _billed) -> float:
    return sum(rate_for(each.model, {}).cost(tokens(each)) for each in requests if each.usage)
