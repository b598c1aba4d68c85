"""The life of a service's process: settings, logs, the bus, health and a clean stop."""

import asyncio
import faulthandler
import gc
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import structlog
from redis.asyncio.client import Pipeline

from shared.bus import Bus, Patience
from shared.clock import Clock
from shared.gauges import Gauges
from shared.home import Home
from shared.logs import configure_logs
from shared.messages.base import Person
from shared.profile import PROFILE_KEY, Profile, parse_profile, read_profile
from shared.pulse import Pulser
from shared.settings import BadSetting, Settings
from shared.standing import STANDING_KEY, StandingWatch
from shared.streams import Service
from shared.tasks import side_task, until_tick
from shared.tickets import Tickets

log = structlog.get_logger()

EXIT_NEEDS_OWNER = 78  # EX_CONFIG: starting again would not help
HEALTH_SECONDS = 4
STUCK_SECONDS = 120
_PULSES_MISSED = 3
_OBJECTS_OF_A_START = 500_000  # collecting among them takes a tenth of gateway's start


class CannotStart(Exception):
    """One line that says what the owner has to fix."""


class Stuck(Exception):
    """Only a restart helps."""


@dataclass
class Runtime:
    settings: Settings
    clock: Clock
    bus: Bus
    standing: StandingWatch
    pulser: Pulser
    checks: list[Callable[[], str | None]] = field(default_factory=list)  # each names a problem
    _vital: set[asyncio.Task[None]] = field(default_factory=set)

    @property
    def home(self) -> Home:
        return Home(self.settings.home)

    @property
    def tickets(self) -> Tickets:
        return Tickets(self.bus.redis, self.clock, self.standing)

    async def profile(self) -> Profile:
        """The defaults, until soulstore has shown the real one."""
        return await read_profile(self.bus.redis) or Profile()

    async def catch_up(
        self, also: Callable[[Pipeline], object] = lambda _: None
    ) -> tuple[Profile | None, list[Any]]:
        """Refresh the standing, and read the profile and what `also` asks, in one round trip."""
        reads = self.bus.redis.pipeline(transaction=False)
        reads.get(STANDING_KEY)
        reads.get(PROFILE_KEY)
        also(reads)
        standing, profile, *others = await reads.execute()
        self.standing.take_in(standing)
        return parse_profile(profile), others

    async def local_time(self, person: Person | None = None) -> datetime:
        """In that person's zone, or the owner's."""
        zone = (await self.profile()).zone(self.settings, person)
        return self.clock.now().astimezone(zone)

    def problems(self) -> list[str]:
        return list(filter(None, (check() for check in (self.bus.problem, *self.checks))))

    @asynccontextmanager
    async def background(self, loop: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
        """Run a loop that the service cannot do without. If it ends, so does the process."""
        async with side_task(loop) as task:
            task.set_name(getattr(loop, "__qualname__", "a loop"))
            self._vital.add(task)
            try:
                yield
            finally:
                self._vital.discard(task)

    def report_health(self) -> None:
        fatal = [f"the consumer of {name} is dead" for name in self.bus.dead_consumers()]
        for task in (task for task in self._vital if task.done()):
            log.error("loop_ended", loop=task.get_name(), exc_info=task.exception())
            fatal.append(f"{task.get_name()} has ended")
        text = "\n".join([*fatal, *self.problems()]) or "ok"
        self.home.write_health(self.settings.instance, f"{text}\n".encode())
        if fatal:
            raise Stuck("; ".join(fatal))


Program = Callable[[Runtime], AbstractAsyncContextManager[object]]


@asynccontextmanager
async def connected(
    service: Service,
    settings: Settings,
    clock: Clock,
    patience: Patience,
    gauges: Gauges | None = None,
) -> AsyncIterator[Runtime]:
    path = Home(settings.home).password(service)
    try:
        password = path.read_text().strip()
    except OSError as error:
        raise CannotStart(f"cannot read {path} ({error.strerror}); run `metabot init`") from None
    async with Bus.connect(
        service, settings.redis_url, password, settings.instance, patience
    ) as bus:
        standing = StandingWatch(bus.redis, stale_after=_PULSES_MISSED * patience.pulse_every)
        pulser = Pulser(bus, gauges or Gauges(), settings.instance)
        yield Runtime(settings, clock, bus, standing, pulser)


async def serve(runtime: Runtime, program: Program, stop: asyncio.Event) -> None:
    """Run `program` until `stop` is set, by a signal or by /restart, then let it drain."""

    async def obey_restart() -> None:
        if runtime.standing.restart_is_due:
            stop.set()

    await runtime.standing.refresh()
    runtime.standing.listeners.append(obey_restart)
    async with (
        runtime.background(runtime.standing.follow(runtime.bus.patience.sweep_every)),
        runtime.background(runtime.pulser.run(runtime.problems)),
        program(runtime),
    ):
        log.info("started", instance=runtime.settings.instance)
        while not stop.is_set():
            runtime.report_health()
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), until_tick(HEALTH_SECONDS))
        log.info("draining")
    await runtime.pulser.send([], leaving=True)
    log.info("stopped")


def main(service: Service, program: Program) -> None:
    gc.freeze()
    gc.enable()  # a service may import without
    configure_logs(service, "info", [])
    try:
        settings = Settings.read(os.environ)
        configure_logs(service, settings.log_level, settings.secrets())
        gauges = Gauges()
        with asyncio.Runner(loop_factory=gauges.new_loop) as runner:
            runner.run(_run_process(service, program, settings, gauges))
    except (BadSetting, CannotStart) as problem:
        structlog.get_logger().error("cannot_start", fix=str(problem))
        sys.exit(EXIT_NEEDS_OWNER)
    except Stuck as problem:
        log.error("restarting", because=str(problem))
        sys.exit(1)
    except Exception:
        log.exception("crashed")
        sys.exit(1)


async def _run_process(
    service: Service, program: Program, settings: Settings, gauges: Gauges
) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def postpone_exit() -> None:
        # This timer runs in a thread of its own, so it fires even when the loop is blocked.
        faulthandler.dump_traceback_later(STUCK_SECONDS, exit=True)
        loop.call_later(STUCK_SECONDS / 4, postpone_exit)

    @asynccontextmanager
    async def warmed_up(runtime: Runtime) -> AsyncIterator[None]:
        usual = gc.get_threshold()
        gc.set_threshold(_OBJECTS_OF_A_START)
        async with program(runtime):
            gc.freeze()  # what is imported by now stays, so no collection need walk it again
            gc.set_threshold(*usual)
            yield

    postpone_exit()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # nothing to drain before Redis answers
    async with connected(service, settings, Clock(), Patience(), gauges) as runtime:
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, stop.set)
        await serve(runtime, warmed_up, stop)
