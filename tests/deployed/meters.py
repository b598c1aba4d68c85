"""What the containers use, read from inside them."""

import json
from collections import Counter

_TICK_MS, _PAGE_MB = 10, 4096 / 2**20
_LENGTHS = """
import json, redis
from shared.streams import STREAMS, Service, dead_letters
password = open("/var/lib/metabot/keys/guardian").read()
client = redis.Redis("redis", username="guardian", password=password)
names = [stream.name for stream in STREAMS] + [dead_letters(service) for service in Service]
print(json.dumps({name: client.xlen(name) for name in names}))
"""


def members(stack):
    """The bot's running containers, as (service, id)."""
    listed = stack.compose("ps", "--format={{.Service}} {{.ID}}").splitlines()
    return sorted(tuple(line.split()) for line in listed if not line.startswith("bench "))


def usage(stack):
    """CPU milliseconds so far and resident megabytes, by service."""
    cpu_ms, memory_mb = Counter(), Counter()
    for service, container in members(stack):
        stats = stack.docker("exec", container, "sh", "-c", "cat /proc/[0-9]*/stat; true")
        for line in stats.splitlines():
            if "(python" in line or "(redis-server" in line:
                fields = line.rpartition(")")[2].split()
                cpu_ms[service] += (int(fields[11]) + int(fields[12])) * _TICK_MS
                memory_mb[service] += round(int(fields[21]) * _PAGE_MB)
    return cpu_ms, memory_mb


def stream_lengths(stack):
    """Of those that hold anything, dead letters included."""
    result = stack.python("guardian", _LENGTHS)
    assert result.status == 0, result.err
    return +Counter(json.loads(result.out))
