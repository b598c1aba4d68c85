"""The one Prometheus endpoint, with every instance's figures."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import structlog
from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from services.guardian.status import Status, measure_queues
from shared.standing import Level, State

log = structlog.get_logger()


@asynccontextmanager
async def serving_metrics(status: Status) -> AsyncIterator[None]:
    settings, registry = status.runtime.settings, CollectorRegistry()
    registry.register(_Collector(status))
    server = None
    if settings.metrics_port:
        try:
            server, _ = start_http_server(settings.metrics_port, settings.metrics_host, registry)
        except OSError as error:  # no reason to leave the bot unguarded
            log.warning("no_metrics", why=error.strerror, fix="set METABOT_METRICS_PORT")
    try:
        yield
    finally:
        if server:
            await asyncio.to_thread(server.shutdown)
            server.server_close()


class _Collector(Collector):
    def __init__(self, status: Status) -> None:
        self._status, self._loop = status, asyncio.get_running_loop()

    def collect(self) -> list[Metric]:
        """Called in the server's thread, while the figures belong to the event loop."""
        return asyncio.run_coroutine_threadsafe(self._gather(), self._loop).result(timeout=10)

    async def _gather(self) -> list[Metric]:
        status = self._status
        queues, local = await measure_queues(status.runtime), await status.runtime.local_time()
        standing, recent = status.herald.standing(local), status.heartbeat.recent(local)
        levels = {level: level is standing.level for level in Level}
        states = {state: state is standing.state for state in State}
        return [
            *_of_instances(status),
            _by("queue_lag", "Messages not yet acknowledged", "stream", queues.waiting),
            _by("dead_letters", "Messages set aside", "service", queues.dead),
            _by("level", "1 for the kill switch's level", "level", levels),
            _by("state", "1 for the lifecycle's state", "state", states),
            GaugeMetricFamily("metabot_fatigue", "0 to 100", recent[-1].fatigue if recent else 0),
            GaugeMetricFamily(
                "metabot_spent_today_usd", "On the model", status.roll.spent_usd(local.date())
            ),
            GaugeMetricFamily(
                "metabot_soul_mismatches",
                "Files changed from outside",
                max(len(status.witness.mismatches), status.herald.records.ledger_doubted),
            ),
        ]


def _of_instances(status: Status) -> Iterator[Metric]:
    labels = ["service", "process"]  # Prometheus keeps `instance` for the target
    up = GaugeMetricFamily("metabot_up", "1 if it reports and is healthy", labels=labels)
    elu = GaugeMetricFamily("metabot_loop_utilization", "Busy over wall time", labels=labels)
    rss = GaugeMetricFamily("metabot_resident_bytes", "Resident memory", labels=labels)
    handled = CounterMetricFamily("metabot_handled", "Messages from the bus", labels=labels)
    for (service, name), each in status.roll.instances.items():
        up.add_metric([service, name], not each.is_silent and not each.latest.problems)
        elu.add_metric([service, name], each.utilization)
        rss.add_metric([service, name], each.latest.rss_mb * 2**20)
        handled.add_metric([service, name], each.latest.handled)
    yield from (up, elu, rss, handled)


def _by(name: str, meaning: str, label: str, values: Mapping[Any, float]) -> Metric:
    family = GaugeMetricFamily(f"metabot_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([str(key)], value)
    return family
