"""Redis's configuration, with one ACL user for each service."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping

from shared.dead_letters import TRUSTED
from shared.streams import KEYS, STREAMS, Service, dead_letters

_CONNECT = "+ping +hello +multi +exec +discard"
_CONSUME = "+xreadgroup +xack +xdel +xclaim +xpending +xrange +xlen +xgroup|create"
_READ = "+get +strlen +hget +hgetall"
_WRITE = f"{_READ} +set +del +hset +hdel"
_EXTRA = {
    Service.GATEWAY: (  # for /deadletters
        f"(~{dead_letters('*')} +xlen +xdel +del) "
        f"({' '.join(f'~{dead_letters(each)}' for each in TRUSTED)} +xrevrange)"
    ),
    Service.SOULSTORE: f"+bgrewriteaof (~{dead_letters('*')} +xrange +xdel)",  # to forget
    Service.GUARDIAN: "(~* +xlen)",  # it may count what waits, but not read it
}

_SERVER = """\
appendonly yes
appendfsync always
auto-aof-rewrite-min-size 8mb
save ""
maxmemory 256mb
maxmemory-policy noeviction
# These two keep the text of a handled message from lingering in memory.
slowlog-max-len 0
stream-node-max-entries 1
# Housekeeping ten times a second would be a fifth of all that an idle bot does.
hz 3
loglevel warning
# Nobody can log in as this user, but Redis 7.0 replays its log with its rights.
user default off ~* &* +@all
"""


def redis_config(passwords: Mapping[Service, str]) -> str:
    """Everything but where to listen and where to keep the data."""
    users = (
        f"user {service} on #{hashlib.sha256(password.encode()).hexdigest()} "
        f"{' '.join(_permissions(service))}\n"
        for service, password in passwords.items()
    )
    return _SERVER + "".join(users)


def _permissions(service: Service) -> Iterator[str]:
    """Selectors keep the grants apart: the right to acknowledge is not the right to add.

    Keys with the same rights share one, since Redis tries each in turn for every command.
    """
    yield _CONNECT
    keys_by_rights = defaultdict(list)
    for key, rights in _grants(service):
        keys_by_rights[rights].append(f"~{key}")
    yield from (f"({' '.join(keys)} {rights})" for rights, keys in keys_by_rights.items())
    yield _EXTRA.get(service, "")


def _grants(service: Service) -> Iterator[tuple[str, str]]:
    yield dead_letters(service), "+xadd"
    for stream in STREAMS:
        replies = stream.reply_key("*")
        if stream.producer is service:
            yield stream.name, "+xadd"
            if stream.answered:
                yield replies, "+blpop"
        if stream.consumer is service:
            yield stream.name, _CONSUME
            if stream.answered:
                yield replies, "+rpush +expire"
    for keys in KEYS:
        if keys.writer is service:
            yield keys.pattern, _WRITE
        elif service in keys.readers:
            yield keys.pattern, f"{_READ}{' +del' * keys.taken}"
