"""What any bot is measured by. Each gets a fresh bot, and fills in its results as it goes."""

import asyncio
import math
import time
from collections import Counter
from statistics import median

from benchmarks import markers
from benchmarks.harness import GUESTS, OWNER, BotFailed, Harness, Question, Results
from benchmarks.model import Pace
from tests.bench.claude import Request

IN_FLIGHT, TURNS, ROUNDS = 20, 30, 3
_TO_NOTE_A_SEND = 0.1  # seconds
TOPICS = ("tides", "sourdough", "compound interest", "jet lag", "rainbows", "bicycle gears")


async def startup(rig: Harness, out: Results) -> None:
    """From starting the command to a whole reply: with no data, then after a kill."""
    for name in ("first_run", "restart"):
        if name == "restart":
            await rig.settle()
            rig.bot.kill()
            await rig.start()
        out[f"{name}_to_poll_s"] = time.monotonic() - rig.started
        question = await rig.turn()
        out[f"{name}_to_reply_s"] = question.at + _finals([question])[0] - rig.started


async def idle(rig: Harness, out: Results) -> None:
    """Memory and CPU after one exchange, so that lazily loaded code is counted."""
    await rig.turn()
    await asyncio.sleep(rig.settings.idle)
    cpu, began = rig.bot.cpu_seconds(), time.monotonic()
    await asyncio.sleep(rig.settings.idle)
    out["cpu_percent"] = 100 * (rig.bot.cpu_seconds() - cpu) / (time.monotonic() - began)
    out["pss_mib"] = rig.bot.pss_bytes() / 2**20
    out["processes"] = len(rig.bot.tree())


async def latency(rig: Harness, out: Results) -> None:
    """The bot's own overhead: one chat, one question at a time, an instant model."""
    for _ in range(2):
        await rig.turn()
    questions = [await rig.turn() for _ in range(rig.settings.samples)]
    for name, times in (("first", [q.first() for q in questions]), ("final", _finals(questions))):
        for percent in (50, 95):
            rank = math.ceil(len(times) * percent / 100)
            out[f"{name}_text_p{percent}_ms"] = 1000 * sorted(times)[rank - 1]


async def stream(rig: Harness, out: Results) -> None:
    """A model that starts after 0.5 s and writes for 4 s more."""
    await rig.turn()
    rig.model.pace = Pace(first_word=0.5, between_words=0.025, words=161)
    questions = [await rig.turn() for _ in range(5)]
    out["first_text_p50_ms"] = 1000 * median(q.first() for q in questions)
    out["final_text_p50_ms"] = 1000 * median(_finals(questions))
    out["screen_updates"] = median(len(q.views()) for q in questions)


async def load(rig: Harness, out: Results) -> None:
    """50 chats ask at once: as new chats, then again, then with a model that takes 1 s."""

    async def burst() -> float:
        await rig.settle(2)
        questions = [rig.ask(user) for user in GUESTS]
        if not await rig.answered(questions):
            done = f"{len(_finals(questions))} of {len(questions)}"
            raise BotFailed(f"{done} answered in {rig.settings.timeout:g} s")
        return max(_finals(questions))

    await rig.turn()
    out["new_chats_replies_per_s"] = len(GUESTS) / await burst()
    out["replies_per_s"] = len(GUESTS) / median([await burst() for _ in range(ROUNDS)])
    rig.model.pace = Pace(first_word=1.0)
    out["model_1s_all_done_s"] = await burst()
    out["pss_after_mib"] = rig.bot.pss_bytes() / 2**20


async def cost(rig: Harness, out: Results) -> None:
    """Every model call that one message causes, after one earlier exchange."""
    await rig.turn()
    await rig.settle()
    seen, shown = len(rig.model.requests), len(rig.telegram.shown[OWNER])
    rig.telegram.say(OWNER, "good morning")  # no marker: a bot may answer it without the model
    out["greeting_answered"] = await rig.until(lambda: rig.telegram.shown[OWNER][shown:], 15)
    await rig.settle()
    out |= _spend("greeting_", rig.model.requests[seen:])
    seen = len(rig.model.requests)
    await rig.turn(text="How do noise-cancelling headphones work?")
    await rig.settle()
    out |= _spend("question_", rig.model.requests[seen:])


async def chat(rig: Harness, out: Results) -> None:
    """Every model call of a 30-turn conversation, starting with a cold cache."""
    for turn in range(TURNS):
        await rig.turn(text=f"Tell me something new about {TOPICS[turn % len(TOPICS)]}.")
    await rig.settle()
    out |= _spend("", rig.model.requests)
    sizes = [request.size for request in rig.model.requests]
    for name in ("cache_read", "cache_write", "repeated"):
        out[f"{name}_percent"] = 100 * sum(getattr(s, name) for s in sizes) / (out["chars"] or 1)
    out["uncached_chars"] = out["chars"] - sum(size.cache_read for size in sizes)


async def crash(rig: Harness, out: Results) -> None:
    """SIGKILL while the model is writing answers for 20 chats."""
    await rig.turn()
    rig.model.pace = Pace(first_word=1.0, between_words=0.2, words=300)
    questions = [rig.ask(user) for user in GUESTS[:IN_FLIGHT]]
    wanted = {question.marker for question in questions}

    def at_model() -> int:
        return len(wanted & rig.model.asked)

    await rig.until(at_model)
    await rig.until(lambda: at_model() == IN_FLIGHT, 15)  # a bot may keep some in its queue
    await asyncio.sleep(3)
    out["at_model_when_killed"] = at_model()
    await _kill_and_recover(rig, questions, out)


async def crash_send(rig: Harness, out: Results) -> None:
    """SIGKILL after Telegram has shown an answer but before the bot has heard so."""
    await rig.turn()
    rig.telegram.latency = 0.3
    rig.model.pace = Pace(first_word=1.0)
    questions = [rig.ask(user) for user in GUESTS[:IN_FLIGHT]]
    await rig.until(lambda: len(_finals(questions)) >= IN_FLIGHT // 2)
    await _kill_and_recover(rig, questions, out)


async def _kill_and_recover(rig: Harness, questions: list[Question], out: Results) -> None:
    killed, latency = time.monotonic(), rig.telegram.latency
    rig.bot.kill()
    out["answered_when_killed"] = len(_finals(questions))
    out["unconfirmed_when_killed"] = len(rig.telegram.pending)
    shown = {question.user: len(question.screen) for question in questions}
    rig.model.pace, rig.telegram.latency = Pace(), 0
    await rig.start()
    if await rig.answered(questions, rig.settings.recovery):
        out["all_answered_after_s"] = max(
            0, *(q.at + (q.final() or 0) - rig.started for q in questions)
        )
    await rig.settle(10)
    tally = Counter(
        lost=0, lost_but_notified=0, duplicated=0, duplicated_needlessly=0, left_half_written=0
    )
    for question in questions:
        texts = rig.telegram.texts(question.user)
        whole = sum(text.count(markers.closing(question.marker)) for text in texts)
        begun = sum(text.count(markers.opening(question.marker)) for text in texts)
        since = question.screen[shown[question.user] :]
        tally["lost"] += not whole
        tally["lost_but_notified"] += not whole and any(view.message_id for view in since)
        tally["duplicated"] += whole > 1
        # The stand-in may read a send only after the kill, which holds up this process.
        first_shown = question.at + (question.final() or 0)
        was_in_flight = killed - latency - _TO_NOTE_A_SEND < first_shown < rig.started + latency
        tally["duplicated_needlessly"] += whole > 1 and not was_in_flight
        tally["left_half_written"] += begun > whole
    out |= tally
    out["answers_afterwards"] = await rig.answered([rig.ask(OWNER)])


def _finals(questions: list[Question]) -> list[float]:
    return [seconds for question in questions if (seconds := question.final()) is not None]


def _spend(prefix: str, requests: list[Request]) -> Results:
    return {
        f"{prefix}calls": len(requests),
        f"{prefix}chars": sum(request.size.total for request in requests),
        **{
            f"{prefix}{part}_chars": sum(getattr(request.size, part) for request in requests)
            for part in ("system", "tools", "messages")
        },
        f"{prefix}models": dict(Counter(request.model for request in requests)),
    }
