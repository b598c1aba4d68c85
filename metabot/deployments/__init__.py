"""The two places where a bot can live, behind one interface."""

from metabot.config import Config
from metabot.deployments.base import Deployment
from metabot.deployments.compose import Compose
from metabot.deployments.local import Local
from metabot.problem import Problem

__all__ = ["Compose", "Deployment", "Local", "find", "find_or_prepare", "reason_for_local"]


def find(config: Config) -> Deployment:
    """This folder's Compose project if it was ever started, unless a local bot is meant."""
    local, compose = Local(config), Compose()
    if config.environment.get("METABOT_HOME") or local.is_running():
        return local
    if compose.exists():
        return compose
    if compose.has_run_here() and not local.has_soul() and not compose.is_possible():
        raise Problem(
            "this bot lives in Docker, which does not answer; "
            "start Docker, or set METABOT_HOME for a separate bot with a new soul"
        )
    return local


def find_or_prepare(config: Config) -> Deployment:
    """Before a first start, and after `docker compose down -v`, it is where `make run` will go."""
    if reason_for_local(config):
        return Local(config)
    compose = Compose()
    if not compose.exists():
        compose.prepare()
    return compose


def reason_for_local(config: Config) -> str | None:
    """A bot that exists stays where it is: the other place would give it a new, empty soul."""
    if isinstance(find(config), Compose):
        return None
    if config.environment.get("METABOT_HOME"):
        return "METABOT_HOME is set"
    if Local(config).has_soul():
        return f"a soul already lives in {config.home.root}"
    if name := config.loopback_setting():
        return f"containers cannot reach the address in {name}"
    return None if Compose().is_possible() else "Docker with Compose does not answer"
