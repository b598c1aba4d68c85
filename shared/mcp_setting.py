"""Reads MCP_SERVERS: one server a line. No complaint quotes it, since any word may be a secret."""

import re
import shlex
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

_FORM = 'should read NAME URL, then any of token=… header="Name: value" about="…"'
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,23}")
_HEADER = re.compile(r"([\w-]+): *([!-~](?:[ -~]*[!-~])?) *", re.ASCII)
_ABOUT_CHARACTERS = 100
# Hiding anything shorter would garble ordinary words.
_SHORTEST_SECRET, _SHORTEST_IN_A_PATH = 8, 16


@dataclass(frozen=True)
class McpServer:
    name: str
    about: str
    url: str = field(repr=False)
    headers: tuple[tuple[str, str], ...] = field(repr=False)

    def secrets(self) -> list[str]:
        """The longest first. Some services put their key into the address."""
        parts = urlsplit(self.url)
        found = {self.url, parts.username or "", parts.password or ""}
        found |= {pair.split("=", 1)[-1] for pair in parts.query.split("&")}
        found |= {step for step in parts.path.split("/") if len(step) >= _SHORTEST_IN_A_PATH}
        found |= {unquote(each) for each in found}
        found |= {value.split()[-1] for _, value in self.headers}
        found |= {value for _, value in self.headers}
        return sorted((s for s in found if len(s) >= _SHORTEST_SECRET), key=len, reverse=True)


def read_servers(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    servers: dict[str, McpServer] = {}
    lines = (line for line in map(str.strip, text.splitlines()) if line and line[0] != "#")
    for number, line in enumerate(lines, 1):
        try:
            server = _read_line(line)
            if servers.setdefault(server.name, server) is not server:
                raise ValueError("has the name of an earlier one")
        except ValueError as fault:
            raise ValueError(f"is wrong: server {number} {fault}") from None
    return tuple(servers.values())


def _read_line(line: str) -> McpServer:
    try:
        name, url, *options = shlex.split(line)
    except ValueError:
        raise ValueError(_FORM) from None
    if not _NAME.fullmatch(name := name.lower()):
        raise ValueError("needs a name first, of up to 24 letters, digits, - and _")
    if not _is_address(url):
        raise ValueError("needs an address that starts with http:// or https:// after its name")
    about, headers = "", []
    for option in options:
        match option.split("=", 1):
            case ["about", words]:
                about = " ".join(words.split())
            case ["token", token] if token:
                headers.append(_header(f"Authorization: Bearer {token}"))
            case ["header", header]:
                headers.append(_header(header))
            case _:
                raise ValueError(_FORM)
    if len(about) > _ABOUT_CHARACTERS:
        raise ValueError(f"has an about= of more than {_ABOUT_CHARACTERS} characters")
    return McpServer(name, about, url, tuple(headers))


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _header(written: str) -> tuple[str, str]:
    if not (header := _HEADER.fullmatch(written)):
        raise ValueError('needs its token in plain ASCII, and a header as header="Name: value"')
    return header[1], header[2]
