"""Asks Telegram and the model's server whether the settings work."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from metabot.config import Config
from metabot.finding import Finding, Level, bad, good, warning
from metabot.problem import Problem
from shared.settings import ANTHROPIC_URL
from shared.tiers import Tier

_SECONDS = 10
_API_VERSION = "2026-10-21"


class Unreachable(Problem):
    """No verdict either way."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: dict[str, Any]


def examine_telegram(config: Config) -> Iterator[Finding]:
    yield (token := check_token(config))
    if token.level is Level.GOOD:
        yield _check_webhook(config)


def examine_model(config: Config) -> Iterator[Finding]:
    yield (key := check_key(config))
    if key.level is Level.GOOD:
        yield from _check_models(config)


def check_token(config: Config) -> Finding:
    if not config.settings.telegram_bot_token:
        return warning("no TELEGRAM_BOT_TOKEN, so only `metabot chat` works; @BotFather makes one")
    reply = _ask_telegram(config, "getMe")
    if reply.status in (401, 404):
        return bad("Telegram refuses TELEGRAM_BOT_TOKEN; copy it again from @BotFather")
    return good(f"Telegram knows the bot as @{_result(reply).get('username')}")


def _check_webhook(config: Config) -> Finding:
    if _result(_ask_telegram(config, "getWebhookInfo")).get("url"):
        return bad(
            "a webhook takes this bot's messages; give metabot a bot of its own, or open "
            f"{config.settings.telegram_api_url}/bot<TOKEN>/deleteWebhook"
        )
    return good("no webhook is in the way")


def check_key(config: Config) -> Finding:
    settings = config.settings
    if not settings.anthropic_api_key and settings.anthropic_base_url == ANTHROPIC_URL:
        return warning(
            "no model, so only commands work; set ANTHROPIC_API_KEY, or ANTHROPIC_BASE_URL for a "
            "local one"
        )
    status = _ask_model_server(config, "/v1/models").status
    if status in (401, 403):
        return bad("the model's server refuses ANTHROPIC_API_KEY; set a valid one")
    if status not in (200, 404):  # a local server need not list its models
        raise Unreachable(f"the model's server answers with HTTP {status}; try again later")
    return good("the model's server lets us in")


def _check_models(config: Config) -> Iterator[Finding]:
    listed = _ask_model_server(config, "/v1/models").body.get("data") or []
    if not any("lifecycle" in model for model in listed):
        return  # a local server answers with what it has loaded, whatever the name
    for tier in Tier:
        model, fix = config.settings.model_for(tier), f"change METABOT_{tier.upper()}_MODEL"
        reply = _ask_model_server(config, f"/v1/models/{model}")
        if reply.status == 404:
            yield bad(f"the model {model} does not exist; {fix}")
        elif reply.status != 200:
            yield warning(f"cannot look up {model} (HTTP {reply.status}); try again later")
        elif reply.body.get("lifecycle") == "retired":
            yield bad(f"the model {model} is retired; {fix}")
        elif reply.body.get("lifecycle") == "deprecated":
            end = str(reply.body.get("retires_at") or "soon")[:10]
            yield warning(f"the model {model} is deprecated and ends {end}; {fix}")
        else:
            yield good(f"the {tier} model {model} is served")


def _result(reply: Reply) -> dict[str, Any]:
    if not isinstance(result := reply.body.get("result"), dict):
        raise Unreachable(f"Telegram answers with HTTP {reply.status}; check TELEGRAM_API_URL")
    return result


def _ask_telegram(config: Config, method: str) -> Reply:
    token = config.settings.telegram_bot_token
    path = f"/bot{token.get_secret_value() if token else ''}/{method}"
    return _get(config.settings.telegram_api_url + path, {}, "TELEGRAM_API_URL")


def _ask_model_server(config: Config, path: str) -> Reply:
    headers = {"anthropic-version": _API_VERSION}
    if key := config.settings.anthropic_api_key:
        headers["authorization"] = f"Bearer {key.get_secret_value()}"
    return _get(config.settings.anthropic_base_url + path, headers, "ANTHROPIC_BASE_URL")


def _get(url: str, headers: dict[str, str], setting: str) -> Reply:
    request = Request(url, headers={"user-agent": "metabot"})
    for name, value in headers.items():
        request.add_unredirected_header(name, value)
    try:
        with urlopen(request, timeout=_SECONDS) as response:
            return Reply(response.status, _json_object(response.read()))
    except HTTPError as refusal:
        with refusal:
            return Reply(refusal.code, {})
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", type(error).__name__)  # its text may quote the token
        raise Unreachable(
            f"cannot reach {urlsplit(url).hostname} ({cause}); "
            f"check the network, {setting} and HTTPS_PROXY"
        ) from None


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(body))
    except (TypeError, ValueError):
        return {}
