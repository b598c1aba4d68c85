"""Every setting, read from the environment. `docs/settings.md` describes them."""

import re
import socket
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    Json,
    PositiveInt,
    SecretStr,
    ValidationError,
)

from shared.mcp_setting import McpServer, read_servers
from shared.tiers import Tier

ANTHROPIC_URL = "https://api.anthropic.com"


class BadSetting(Exception):
    """One line that names the setting and its fix, and never its value."""


def _token(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"\d+:[\w-]+", secret.get_secret_value(), re.ASCII):
        raise ValueError("should look like 123456:ABC-def; copy it again from @BotFather")
    return secret


def _key(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("holds a space or a character that no key has; copy it again")
    return secret


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be an address that starts with http:// or https://")
    return url.rstrip("/")


def _zone(name: Any) -> ZoneInfo:
    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        raise ValueError("should be an IANA time zone, such as Europe/Berlin") from None


def _channel(given: str) -> str:
    """Its public link will do."""
    if found := re.fullmatch(r"(?:@|(?:https?://)?t\.me/)?([A-Za-z]\w{3,31})/?", given, re.ASCII):
        return f"@{found[1]}"
    if not re.fullmatch(r"-[0-9]{1,16}", given):
        raise ValueError("should be a channel's @name, or its id, such as -1001234567890")
    return given


def _listed(text: Any) -> Any:
    return text.replace(",", " ").split() if isinstance(text, str) else text


def _from_to(text: Any) -> Any:
    return re.split(r"\s*[-–]\s*", text.replace(":00", "")) if isinstance(text, str) else text


Hour = Annotated[int, Field(ge=0, le=24)]
Address = Annotated[str, AfterValidator(_web_address)]
Dollars = Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False)]


class Price(BaseModel, frozen=True, extra="forbid"):
    """Dollars per million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None  # a tenth of `input` unless given


def _variable(field: str) -> str:
    unprefixed = field.startswith(("telegram_", "anthropic_", "mcp_", "voice_api_"))
    return (field if unprefixed else f"metabot_{field}").upper()


class Settings(BaseModel, frozen=True, alias_generator=_variable, validate_by_name=True):
    telegram_bot_token: Annotated[SecretStr, AfterValidator(_token)] | None = None
    telegram_api_url: Address = "https://api.telegram.org"
    anthropic_api_key: Annotated[SecretStr, AfterValidator(_key)] | None = None
    anthropic_base_url: Address = ANTHROPIC_URL
    voice_api_url: Address | None = None
    voice_api_key: Annotated[SecretStr, AfterValidator(_key)] | None = None
    mcp_servers: Annotated[tuple[McpServer, ...], BeforeValidator(read_servers)] = ()

    owner_id: PositiveInt | None = None
    allowed_users: Annotated[frozenset[PositiveInt], BeforeValidator(_listed)] = frozenset()
    timezone: Annotated[ZoneInfo, BeforeValidator(_zone)] = ZoneInfo("UTC")
    daily_budget_usd: Dollars = 5
    heartbeat_seconds: Annotated[float, Field(ge=1, le=3600)] = 300
    quiet_hours: Annotated[tuple[Hour, Hour], BeforeValidator(_from_to)] = (23, 7)
    metrics_port: Annotated[int, Field(ge=0, le=65535)] = 9464

    guest_share: Annotated[float, Field(ge=0, le=1)] = 0.25
    web: Annotated[Literal["on", "off"], BeforeValidator(str.lower)] = "on"
    inner_life: Annotated[Literal["on", "off"], BeforeValidator(str.lower)] = "on"
    evolution: Annotated[Literal["off", "approve", "auto"], BeforeValidator(str.lower)] = "approve"
    channel: Annotated[str, AfterValidator(_channel)] | None = None

    light_model: str = "claude-haiku-5-5"
    standard_model: str = "claude-sonnet-5-6"
    deep_model: str = "claude-opus-5-6"
    voice_model: str = "whisper-1"
    voice_usd_per_minute: Dollars = 0.006
    prices: Json[dict[str, Price]] = Field(default_factory=dict)
    turns_per_worker: Annotated[int, Field(ge=1, le=500)] = 64
    log_level: Annotated[Literal["debug", "info", "warning"], BeforeValidator(str.lower)] = "info"
    home: Annotated[Path, AfterValidator(Path.expanduser)] = Field(
        default_factory=lambda: Path.home() / ".metabot"
    )

    # How the services find each other. Compose and `metabot up` set these.
    redis_url: Annotated[str, Field(pattern="^redis://")] = "redis://redis:6379"
    egress_url: Address = "http://egress:8080"
    egress_host: str = "127.0.0.1"  # the address that egress listens on, at `egress_url`'s port
    metrics_host: str = "127.0.0.1"
    contained: bool = False  # Docker draws the walls, so Landlock need not
    instance: str = Field(default_factory=socket.gethostname)

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> "Settings":
        """An empty variable counts as unset, which is how Compose passes one."""
        given = {name: environment.get(name, "").strip() for name in VARIABLES}
        try:
            return cls.model_validate({name: value for name, value in given.items() if value})
        except ValidationError as error:
            raise BadSetting("; ".join(map(_explain, error.errors()))) from None

    def model_for(self, tier: Tier) -> str:
        models = (self.light_model, self.standard_model, self.deep_model)
        return dict(zip(Tier, models, strict=True))[tier]

    def is_quiet(self, local: datetime) -> bool:
        start, end = self.quiet_hours
        return (local.hour - start) % 24 < (end - start) % 24

    def secrets(self) -> list[str]:
        held = (self.telegram_bot_token, self.anthropic_api_key, self.voice_api_key)
        of_mcp = [secret for server in self.mcp_servers for secret in server.secrets()]
        return [secret.get_secret_value() for secret in held if secret] + of_mcp


VARIABLES = tuple(map(_variable, Settings.model_fields))

_EXPECTED = {
    "METABOT_OWNER_ID": "should be a Telegram user id: digits, not a @name",
    "METABOT_ALLOWED_USERS": "should be Telegram user ids (digits) with commas between them",
    "METABOT_DAILY_BUDGET_USD": "should be a number of dollars, such as 5 or 2.50",
    "METABOT_GUEST_SHARE": "should be a part of the budget from 0 to 1, such as 0.25",
    "METABOT_QUIET_HOURS": "should be two hours of the day, such as 23-7; 0-0 means none",
    "METABOT_PRICES": 'should look like {"my-model": {"input": 0, "output": 0}}',
}


def _explain(problem: Mapping[str, Any]) -> str:
    name = str(problem["loc"][0])
    said = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{name} {_EXPECTED.get(name, said)}"
