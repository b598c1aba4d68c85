"""What Redis has to refuse each service. None of it comes from the code that writes the ACLs."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from shared.streams import COGNITION, KEYS, SANDBOX, STREAMS, Service, dead_letters

_OF_AN_ADMINISTRATOR = (
    "FLUSHALL",
    "FLUSHDB",
    "KEYS *",
    "CONFIG SET appendonly no",
    "ACL SETUSER drill",
    "EVAL return 0",
    "REPLICAOF NO ONE",
    "CLIENT KILL USER drill",
)
# Written out, so that they stand even if the stream table is what was loosened.
_NEVER_FOR_MODEL_CODE = (
    *(f"XADD {name} * a b" for name in ("updates", "keyboard", "orders", "goals", "clearances")),
    *(f"XADD {name} * a b" for name in ("soul.commands", "soul.chores", "spend.commands")),
    *(f"SET {name} a" for name in ("guardian:standing", "ticket:drill", "release:drill")),
)


def allowed(service: Service) -> str:
    """If Redis refuses this too, its refusals prove nothing."""
    return f"XADD {dead_letters(service)} * a b"


def forbidden(service: Service) -> list[str]:
    found = [
        *(_NEVER_FOR_MODEL_CODE if service in (COGNITION, SANDBOX) else ()),
        *_OF_AN_ADMINISTRATOR,
        *_on_streams(service),
        *_on_keys(service),
        *(allowed(other) for other in Service if other is not service),
    ]
    return list(dict.fromkeys(found))


def _on_streams(service: Service) -> Iterator[str]:
    for stream in STREAMS:
        name, reply = stream.name, stream.reply_key("drill")
        yield from (f"DEL {name}", f"XTRIM {name} MAXLEN 0")
        if service is not stream.producer:
            yield from (f"XADD {name} * a b", f"BLPOP {reply} 1")
        if service is not stream.consumer:
            yield from (f"XRANGE {name} - +", f"XREAD STREAMS {name} 0", f"XDEL {name} 0-1")
            yield from (f"XREADGROUP GROUP a b STREAMS {name} >", f"RPUSH {reply} a")


def _on_keys(service: Service) -> Iterator[str]:
    for key in (keys.pattern.replace("*", "drill") for keys in KEYS):
        rules = [keys for keys in KEYS if fnmatchcase(key, keys.pattern)]
        if any(keys.writer is service for keys in rules):
            continue
        yield from (f"SET {key} a", f"HSET {key} a b")
        if not (read := [keys for keys in rules if service in keys.readers]):
            yield from (f"GET {key}", f"HGETALL {key}")
        if not any(keys.taken for keys in read):
            yield f"DEL {key}"
