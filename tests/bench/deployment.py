"""The real services in the test's own event loop, on a real Redis and a clock that tests move."""

import asyncio
import importlib
from collections import Counter, defaultdict
from contextlib import AsyncExitStack

from shared.bus import Patience
from shared.home import Home
from shared.runtime import connected, serve
from shared.settings import Settings
from shared.setup import prepare_home
from shared.streams import Service
from shared.tasks import side_task
from tests.bench.clock import MovableClock
from tests.bench.redis_server import free_port
from tests.bench.waiting import until

IMPATIENT = Patience(
    first_pause=0.02, longest_pause=0.1, sweep_every=0.2, claim_after=2, drain=0.5, reply=2.5
)


class SetGauges:
    """All services share the test's process, so each is given figures of its own."""

    def __init__(self):
        self.utilization, self.mb = 0.01, 100
        self._busy = self._wall = 0.0

    def loop_seconds(self):
        self._wall += 100
        self._busy += 100 * self.utilization
        return self._busy, self._wall

    def rss_mb(self):
        return self.mb


class Deployment:
    def __init__(self, redis, folder):
        self.redis, self.home, self.clock = redis, Home(folder), MovableClock()
        self.admin = redis.client()
        self.admin.flushall()
        self.environment = {
            "METABOT_HOME": str(folder),
            "METABOT_REDIS_URL": redis.url,
            "METABOT_EGRESS_URL": f"http://127.0.0.1:{free_port()}",
            "METABOT_METRICS_PORT": "0",
            "METABOT_INNER_LIFE": "off",  # or it would speak, and use up scripts, unasked
            "METABOT_QUIET_HOURS": "0-0",
            # Nothing listens here: a test that forgets its stand-in still stays on loopback.
            "TELEGRAM_API_URL": "http://127.0.0.1:1",
            "ANTHROPIC_BASE_URL": "http://127.0.0.1:1",
        }
        self.runtimes, self.patience = {}, IMPATIENT
        self.gauges = defaultdict(SetGauges)  # by instance
        self.starts = Counter()
        self._running = {}
        self._connections = AsyncExitStack()
        self.home.keys.mkdir(parents=True, exist_ok=True)
        for service, password in redis.passwords.items():
            self.home.password(service).write_text(password)
        prepare_home(self.home)

    def settings(self, instance="test"):
        return Settings.read(self.environment | {"METABOT_INSTANCE": instance})

    async def connect(self, service, instance="test"):
        """A runtime with this service's rights, for a test that plays the service itself."""
        connection = connected(service, self.settings(instance), self.clock, self.patience)
        return await self._connections.enter_async_context(connection)

    async def start(self, *instances):
        """An instance is a service's name, or one such as `cognition-2`."""
        for instance in instances:
            self.home.health(instance).unlink(missing_ok=True)
            stop = asyncio.Event()
            task = asyncio.create_task(self._serve(instance, stop))
            self._running[instance] = task, stop
            health = self.home.health(instance)
            await until(lambda task=task, health=health: task.done() or health.exists())
            await asyncio.sleep(0)  # its loops take their first step before a test moves the clock
            if task.done():
                await self.stop(instance)

    async def stop(self, *instances):
        for instance in instances:
            task, stop = self._running.pop(instance)
            stop.set()
            await task

    async def restart(self):
        instances = list(self._running)
        await self.stop(*reversed(instances))
        await self.start(*instances)

    async def close(self):
        await self.stop(*reversed(list(self._running)))
        await self._connections.aclose()
        self.admin.close()

    async def _serve(self, instance, stop):
        service = Service(instance.partition("-")[0])
        program = importlib.import_module(f"services.{service}.service").running
        while not stop.is_set():  # as a supervisor would, after /restart
            settings, gauges, leave = (
                self.settings(instance),
                self.gauges[instance],
                asyncio.Event(),
            )
            async with (
                connected(service, settings, self.clock, self.patience, gauges) as runtime,
                side_task(stop.wait()) as stopping,
            ):
                stopping.add_done_callback(lambda _, leave=leave: leave.set())
                self.runtimes[instance] = runtime
                self.starts[instance] += 1
                await serve(runtime, program, leave)
