"""`metabot doctor`: each problem and its fix."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from metabot import deployments
from metabot.config import ENV_FILE, load
from metabot.finding import Finding, bad, good, report, warning
from metabot.problem import Problem
from shared.streams import Service

_LEAST_FREE_MB = 200

# Each is checked from where that service stands, which in Compose is another network and disk.
_EXAMINATIONS = (
    (Service.GATEWAY, "examine-telegram"),
    (Service.EGRESS, "examine-model"),
    (Service.SOULSTORE, "examine-disk"),
)


def examine() -> int:
    try:
        deployment = deployments.find(config := load())
    except Problem as problem:
        return report([bad(str(problem))])
    statuses = [
        report(_check_host(deployment)),
        *(deployment.run(service, command) for service, command in _EXAMINATIONS),
        deployment.run(Service.EGRESS, "examine-mcp") if config.settings.mcp_servers else 0,
        report(deployment.health() or [warning(deployment.stopped_notice())]),
    ]
    return int(any(statuses))


def check_disk(soul: Path) -> Finding:
    folder = next(each for each in (soul, *soul.parents) if os.access(each, os.F_OK))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        return bad(f"cannot write into {folder}; fix its permissions, or change METABOT_HOME")
    free = shutil.disk_usage(folder).free // 2**20
    if free < _LEAST_FREE_MB:
        return bad(f"the soul's disk has only {free} MB free; make room, or memories are lost")
    return good(f"the soul's disk has {free / 1024:.1f} GB free")


def _check_host(deployment: deployments.Deployment) -> Iterator[Finding]:
    yield good("the settings are valid")
    if ENV_FILE.exists() and ENV_FILE.stat().st_mode & 0o077:
        yield warning(f"other users can read {ENV_FILE}; run `chmod 600 {ENV_FILE}`")
    yield deployment.check_engine()
