"""The way to the internet, for the two services that have one."""

import ipaddress
from urllib import request as environment
from urllib.parse import urlsplit

from shared.runtime import CannotStart

_LOCAL_NAMES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


def proxy_for(url: str) -> str | None:
    """What HTTPS_PROXY, HTTP_PROXY and NO_PROXY say. A local server is always reached directly."""
    parts = urlsplit(url)
    proxy = environment.getproxies_environment().get(parts.scheme)
    if not proxy or _is_local(parts.hostname or "") or environment.proxy_bypass(parts.netloc):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not proxy.startswith(("http://", "https://")):
        raise CannotStart(f"{parts.scheme.upper()}_PROXY should start with http:// or https://")
    return proxy


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_NAMES)
