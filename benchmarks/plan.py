"""Which bots there are, and what is measured on each."""

METABOT, OLD = "metabot", "old"  # the latter is metabot on a soul with years behind it
PEERS = "nanobot", "hermes"
OLD_SOUL, RESULTS = "old-soul", "results.json"

_ANY_BOT = "startup", "idle", "latency", "stream", "load", "cost", "chat", "crash", "crash_send"
SCENARIOS = {
    METABOT: (*_ANY_BOT, "day", "young", "heartbeat", "commands", "buttons", "tools"),
    OLD: ("startup", "latency", "heartbeat", "commands", "buttons", "tools"),
    **dict.fromkeys(PEERS, _ANY_BOT),
}


def only_counts(bot: str, scenario: str) -> bool:
    """No time from these is in the table, so they may share the machine."""
    return scenario in ("cost", "chat", "day", "young") or (bot in PEERS and "crash" in scenario)
