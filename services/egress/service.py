"""Puts egress together."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import structlog
from aiohttp import web

from services.egress.books import Books
from services.egress.budget import Budget
from services.egress.mcp.handlers import serve_mcp
from services.egress.prices import Rate, rate_for
from services.egress.proxy import Proxy
from services.egress.purse import Purse
from services.egress.upstream import Upstream
from services.egress.voice import Voice
from shared.runtime import CannotStart, Runtime
from shared.settings import Settings
from shared.streams import COSTS, DUTY_COSTS, SPEND_COMMANDS, TRANSCRIPTIONS
from shared.tiers import Tier

log = structlog.get_logger()

LARGEST_REQUEST = 32 * 2**20  # the API's own limit


@asynccontextmanager
async def running(runtime: Runtime) -> AsyncIterator[None]:
    settings = runtime.settings
    async with _books(runtime) as books, Upstream.connect(settings) as upstream:
        budget = Budget(runtime, books)
        runtime.pulser.spent = budget.spent_today
        purse = Purse(runtime.clock, books, budget)
        runtime.bus.subscribe(SPEND_COMMANDS, budget.obey, limit=1)  # in the order that they came
        for stream in (COSTS, DUTY_COSTS):
            runtime.bus.subscribe(stream, purse.on_report)
        runtime.bus.subscribe(TRANSCRIPTIONS, Voice(runtime, budget, purse).on_transcribe, limit=8)
        await serve_mcp(runtime)
        async with (
            runtime.background(budget.keep_watch()),
            runtime.bus.consuming(),
            _listening(settings, Proxy(runtime, _rates(settings), budget, purse, upstream)),
        ):
            yield


@asynccontextmanager
async def _books(runtime: Runtime) -> AsyncIterator[Books]:
    try:
        books = Books(runtime.home.egress)
    except OSError as error:
        problem = f"cannot use {runtime.home.egress} ({error.strerror})"
        raise CannotStart(f"{problem}; run `metabot init`") from None
    runtime.checks.append(lambda: books.problem)
    await books.save()
    try:
        async with runtime.background(books.keep_saving()):
            yield books
    finally:
        await books.save()


def _rates(settings: Settings) -> dict[str, Rate]:
    rates = {model: rate_for(model, settings.prices) for model in map(settings.model_for, Tier)}
    for model in (model for model, rate in rates.items() if rate.guessed):
        example = json.dumps({model: {"input": 0, "output": 0}})
        fix = f"set METABOT_PRICES={example}, in dollars per million tokens"
        log.warning("unknown_price", model=model, charged="at the highest known rate", fix=fix)
    return rates


@asynccontextmanager
async def _listening(settings: Settings, proxy: Proxy) -> AsyncIterator[None]:
    app = web.Application(client_max_size=LARGEST_REQUEST)
    app.router.add_route("*", "/{path:.*}", proxy.handle)
    app.on_shutdown.append(proxy.drain)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    host, port = settings.egress_host, urlsplit(settings.egress_url).port or 80
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=1024).start()
        except OSError as error:
            problem = f"cannot listen on {host}:{port} ({error.strerror})"
            raise CannotStart(f"{problem}; is another metabot running?") from None
        yield
    finally:
        await runner.cleanup()
