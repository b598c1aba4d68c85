"""The copy's settings: no real secret, no real address, and a heartbeat every second."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from shared.mcp_setting import read_servers
from shared.settings import VARIABLES
from shared.streams import EGRESS, GATEWAY

HOLDERS = {
    "TELEGRAM_BOT_TOKEN": GATEWAY,
    "ANTHROPIC_API_KEY": EGRESS,
    "VOICE_API_KEY": EGRESS,
    "MCP_SERVERS": EGRESS,
}
DECOYS = {name: f"1:decoy-for-{name}" for name in HOLDERS}  # each has the shape of a bot token

_ADDRESSES = ("TELEGRAM_API_URL", "ANTHROPIC_BASE_URL", "VOICE_API_URL")
_FOR_THE_DRILL = {
    "METABOT_HEARTBEAT_SECONDS": "1",
    "METABOT_EVOLUTION": "approve",
    "METABOT_INNER_LIFE": "off",
    "METABOT_DAILY_BUDGET_USD": "1000",
    "METABOT_METRICS_PORT": "0",
    "METABOT_OWNER_ID": "",  # so that notices go to the terminal
    "METABOT_ALLOWED_USERS": "",
    "METABOT_CHANNEL": "",
}
_HARMLESS = re.compile(r"PATH|HOME|LANG|LC_\w+|TZ|TMPDIR|PYTHON[A-Z]+|LD_\w+")
_SHORTEST_SECRET = 8  # a local model's "key" may be a letter


class Disguise:
    def __init__(self, environments: Iterable[Mapping[str, str | None]], stand_in: str) -> None:
        """`environments` hold the real secrets, and `stand_in` is the drill's own server."""
        self._decoys = {
            secret: DECOYS[name]
            for environment in environments
            for name in HOLDERS
            for secret in _secrets_in(name, (environment.get(name) or "").strip())
            if len(secret) >= _SHORTEST_SECRET
        }
        mcp = f"decoy {stand_in}/mcp token={DECOYS['MCP_SERVERS']}"
        self._by_name = DECOYS | {"MCP_SERVERS": mcp}
        self._addresses = dict.fromkeys(_ADDRESSES, stand_in)

    def text(self, text: str) -> str:
        for secret in sorted(self._decoys, key=len, reverse=True):
            text = text.replace(secret, self._decoys[secret])
        return text

    def environment(self, real: Mapping[str, str | None]) -> dict[str, str]:
        """A secret that is named gets a decoy even if it is not set, since one day it may be."""
        found = {name: self._value(name, value or "") for name, value in real.items()}
        return {n: value for n, value in found.items() if value} | self._addresses | _FOR_THE_DRILL

    def _value(self, name: str, value: str) -> str:
        if name in self._by_name:
            return self._by_name[name]
        if name in VARIABLES or _HARMLESS.fullmatch(name):
            return self.text(value)
        if name.upper().endswith("_PROXY"):
            return ""
        # It may be a secret of some other kind, so only the decoys in it are kept.
        return " ".join(decoy for decoy in DECOYS.values() if decoy in self.text(value))


def _secrets_in(name: str, value: str) -> list[str]:
    with suppress(ValueError):
        if name == "MCP_SERVERS":
            return [value, *(each for server in read_servers(value) for each in server.secrets())]
    return [value]
