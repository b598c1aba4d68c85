"""Many people who number their messages, so that the echoes show any loss, repeat or swap."""

import asyncio
import itertools
import re
import time
from contextlib import asynccontextmanager, contextmanager

_FIRST_IDS = itertools.count(10_000, 1000)


class Crowd:
    def __init__(self, bench, size):
        first = next(_FIRST_IDS)
        self._bench, self.sent = bench, dict.fromkeys(range(first, first + size), 0)
        self.chats = list(self.sent)

    async def say(self, chats):
        messages = []
        for chat in chats:
            messages.append((chat, f"? note {self.sent[chat]} from {chat}"))
            self.sent[chat] += 1
        await self._bench.call("say_all", messages=messages)

    async def chatter(self, speakers, a_second):
        began = time.monotonic()
        for second, start in enumerate(range(0, len(speakers), a_second)):
            await asyncio.sleep(began + second - time.monotonic())
            await self.say(speakers[start : start + a_second])

    async def echoes(self):
        """For each chat, its answers as (time, numbers). The bot's notices have no numbers."""
        transcripts = await self._bench.call("transcripts", chats=self.chats)
        return {
            chat: [(at, numbers) for at, text in transcript if (numbers := _numbers(text, chat))]
            for chat, transcript in zip(self.chats, transcripts, strict=True)
        }

    async def wait_for_answers(self, seconds, every=0.5):
        deadline = time.monotonic() + seconds
        while True:
            heard = {
                chat: {number for _, numbers in answers for number in numbers}
                for chat, answers in (await self.echoes()).items()
            }
            missing = {chat: set(range(count)) - heard[chat] for chat, count in self.sent.items()}
            if not (missing := {chat: numbers for chat, numbers in missing.items() if numbers}):
                return
            assert time.monotonic() < deadline, f"not answered: {missing}"
            await asyncio.sleep(every)

    async def check_order(self):
        """Returns the times of each answer that was sent twice running."""
        repeats = []
        for chat, answers in (await self.echoes()).items():
            once = [numbers for numbers, _ in itertools.groupby(numbers for _, numbers in answers)]
            assert list(itertools.chain(*once)) == list(range(self.sent[chat])), (chat, answers)
            repeats += [(a[0], b[0]) for a, b in itertools.pairwise(answers) if a[1] == b[1]]
        return repeats


def _numbers(text, chat):
    return [int(number) for number in re.findall(rf"note (\d+) from {chat}", text)]


@asynccontextmanager
async def weather(stack, **given):
    await stack.bench.call("weather", **given)
    try:
        yield
    finally:
        await stack.bench.call("always", step=None)


@contextmanager
def open_house(stack, chats, workers=1, **settings):
    """Restarts the stack with these as guests, and a budget that does not bind."""
    guests = ",".join(map(str, chats))
    stack.write_env(METABOT_ALLOWED_USERS=guests, METABOT_DAILY_BUDGET_USD=100_000, **settings)
    try:
        stack.up("--scale", f"cognition={workers}")
        yield
    finally:
        print(*re.findall(r".*level=(?:error|critical).*", stack.logs())[-50:], sep="\n")
        stack.write_env()
        stack.up("--scale", "cognition=1")


async def resume(stack):
    """A failing model rightly leaves guardian RESTRICTED."""
    await stack.ask("/resume", answer="NORMAL")
