import asyncio

import anthropic
import pytest
from structlog.processors import format_exc_info
from structlog.testing import capture_logs

from tests.cognition.rig.bot import Bot
from tests.cognition.rig.loop import JumpingLoop


def _print_traceback(_logger, _level, entry):
    """For pytest to show with a failure, since the bus catches what a handler raises."""
    if "exception" in entry:
        print(entry["exception"])
    return entry


@pytest.fixture
def logs():
    with capture_logs([format_exc_info, _print_traceback]) as entries:
        yield entries


@pytest.fixture
def bot(monkeypatch, logs):
    with asyncio.Runner(loop_factory=JumpingLoop) as runner:
        bot = Bot(runner)
        monkeypatch.setattr(anthropic, "DefaultAsyncHttpxClient", bot.model.http_client)
        bot.start()
        yield bot
        bot.stop()
