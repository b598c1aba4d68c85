"""Wires evolver together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from services.evolver.crier import Crier
from services.evolver.desk import Desk
from services.evolver.foreman import Foreman
from services.evolver.gates import Gates
from services.evolver.history import History
from services.evolver.jobs import run_job
from services.evolver.records import RecordBook
from services.evolver.releasing import Releasing
from services.evolver.suggestions import Suggestions
from shared.runtime import Runtime
from shared.streams import GOALS, SOUL_GOALS


@asynccontextmanager
async def running(runtime: Runtime) -> AsyncIterator[None]:
    home, bus = runtime.home, runtime.bus
    book = RecordBook(home.evolver)
    runtime.checks.append(lambda: book.problem)
    history, gates = History(home, book), Gates(partial(run_job, bus), home.evolver / "baselines")
    foreman, crier = Foreman(runtime, book, history, gates), Crier(runtime, book, history)
    bus.subscribe(GOALS, *Desk(runtime, book, foreman, crier).handlers)
    bus.subscribe(SOUL_GOALS, Suggestions(runtime, book).on_suggestion)
    async with (
        runtime.background(foreman.run()),
        runtime.background(Releasing(runtime, book, history).run()),
        runtime.background(crier.run()),
        bus.consuming(),
    ):
        yield
