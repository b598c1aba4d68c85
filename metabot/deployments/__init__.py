"""The two places where a bot can live, behind one interface."""

from metabot.config import Config
from metabot.deployments.base import Deployment
from metabot.deployments.compose import Compose
from metabot.deployments.local import Local

__all__ = ["Compose", "Deployment", "Local", "find"]


def find(config: Config) -> Deployment:
    """This folder's Compose project if it was ever started, unless a local bot is meant."""
    local, compose = Local(config), Compose()
    if config.environment.get("METABOT_HOME") or local.is_running() or not compose.exists():
        return local
    return compose
