"""`metabot chat`: the same bot, in a terminal."""

import asyncio
import io
import re
import signal
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress

from markdown_it import MarkdownIt
from rich.console import Console
from rich.live import Live
from rich.markdown import Markdown
from rich.text import Text

from shared.bus import Bus, Delivery, Patience
from shared.clock import Clock
from shared.messages.base import Button
from shared.messages.chat import Shown, Typed
from shared.runtime import connected
from shared.settings import Settings
from shared.streams import KEYBOARD, SCREEN, Service
from shared.tasks import side_task

_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)  # a model's text must not drive the terminal
_PROMPT = "you> "
_GREETING = "Write a message, or /help. Ctrl-C stops an answer; Ctrl-D leaves."


class Screen:
    def __init__(self) -> None:
        self.console = Console(highlight=False)
        self.settled = asyncio.Event()
        self.is_prompting = False
        self._asides: list[tuple[Button, ...]] = []
        self._latest: tuple[Button, ...] = ()
        self._live: Live | None = None

    @property
    def buttons(self) -> tuple[Button, ...]:
        return tuple(button for row in (*self._asides, self._latest) for button in row)

    def press(self, line: str) -> str | None:
        """The action that the line chooses. The other questions stay open only if it does."""
        chosen = {str(n): button for n, button in enumerate(self.buttons, 1)}.get(line)
        self._asides = [row for row in self._asides if chosen and chosen not in row]
        return chosen.action if chosen else None

    async def on_shown(self, shown: Shown, _: Delivery) -> None:
        text = _CONTROL.sub("", shown.text)
        if shown.draft:
            self._draw_draft(text)
            return
        self.clear_draft()
        if self.is_prompting:  # it would read as the owner's words; what they typed stays in view
            print("\r" + " " * len(_PROMPT))
        if not self.console.is_terminal:
            print(text, flush=True)
        else:
            self.console.print(_rendered(text) if shown.markdown else Text(text), "")
        if shown.aside:
            self._asides.append(shown.buttons)
            self._latest = ()
        elif shown.buttons or shown.settles:  # they outlast a diff, and what comes unasked
            self._latest = shown.buttons
        for number, button in enumerate(self.buttons, 1):
            self.console.print(Text(f"Type {number}: {button.label}", style="bold"))
        if self.is_prompting:
            print(_PROMPT, end="", flush=True)
        if shown.settles:
            self.settled.set()

    async def read_line(self) -> str | None:
        self.is_prompting = sys.stdin.isatty()
        if self.is_prompting:
            print(_PROMPT, end="", flush=True)
        try:
            return await _read_line()
        finally:
            self.is_prompting = False

    def clear_draft(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _draw_draft(self, text: str) -> None:
        if self.console.is_terminal and not self.settled.is_set():
            self._live = self._live or Live(
                console=self.console, transient=True, auto_refresh=False
            )
            self._live.start()
            tail = "\n".join(text.splitlines()[-(self.console.height // 2) :])
            self._live.update(Text(tail or "Thinking…", style="dim"), refresh=True)


def _rendered(markdown: str) -> Markdown:
    rendered = Markdown("", hyperlinks=False)
    # rich's own parser takes `List<int>` for HTML and drops it.
    rendered.parsed = MarkdownIt("js-default").parse(markdown)
    return rendered


async def chat(settings: Settings) -> None:
    screen = Screen()
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    async with connected(Service.TERMINAL, settings, Clock(), Patience(drain=1)) as runtime:
        bus = runtime.bus
        bus.subscribe(SCREEN, screen.on_shown)
        screen.settled.set()
        async with bus.consuming():
            while await bus.redis.xlen(SCREEN.name):  # noqa: ASYNC110  # said while nobody was here
                await asyncio.sleep(0.02)
            if sys.stdin.isatty():
                screen.console.print(Text(_GREETING, style="dim"))
            try:
                while (line := await screen.read_line()) is not None:
                    if line.strip():
                        await _exchange(bus, screen, line.strip())
            finally:
                screen.clear_draft()
            if sys.stdin.isatty():
                print()


async def _exchange(bus: Bus, screen: Screen, line: str) -> None:
    """Send a line and wait for its answer. Ctrl-C stops the answer; a second one leaves."""
    loop, interrupted = asyncio.get_running_loop(), asyncio.Event()
    screen.settled.clear()
    await _send(bus, line, screen.press(line))
    loop.add_signal_handler(signal.SIGINT, interrupted.set)
    try:
        async with side_task(screen.settled.wait()) as done, side_task(interrupted.wait()) as stop:
            await asyncio.wait([done, stop], return_when=asyncio.FIRST_COMPLETED)
    finally:
        loop.remove_signal_handler(signal.SIGINT)
    if not screen.settled.is_set():
        await _send(bus, "/stop")
        await screen.settled.wait()


async def _send(bus: Bus, text: str, action: str | None = None) -> None:
    await bus.publish(KEYBOARD, Typed(id=time.time_ns() // 1000, text=text, action=action))


async def _read_line() -> str | None:
    """In a daemon thread, since a read that nobody finishes must not keep the process alive."""
    line: Future[str | None] = Future()

    def read() -> None:
        text = None
        with suppress(EOFError, OSError):
            text = input()
        line.set_result(text)

    threading.Thread(target=read, daemon=True).start()
    return await asyncio.wrap_future(line)
