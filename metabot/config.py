"""The settings as the command line sees them: `.env`, then the real environment on top."""

import difflib
import io
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from dotenv.parser import Binding, parse_stream

from metabot.problem import Problem
from shared.home import Home
from shared.settings import VARIABLES, BadSetting, Settings

ENV_FILE = Path(".env")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_NAME = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Config:
    environment: dict[str, str]
    settings: Settings

    @property
    def home(self) -> Home:
        return Home(self.settings.home.absolute())

    def loopback_setting(self) -> str | None:
        """The setting, if any, with an address that in a container means the container."""
        addresses = {
            "TELEGRAM_API_URL": self.settings.telegram_api_url,
            "ANTHROPIC_BASE_URL": self.settings.anthropic_base_url,
            "VOICE_API_URL": self.settings.voice_api_url or "",
        }
        addresses |= {f"{s.name} in MCP_SERVERS": s.url for s in self.settings.mcp_servers}
        local = (name for name, url in addresses.items() if urlsplit(url).hostname in _LOOPBACK)
        return next(local, None)


def load() -> Config:
    return configure(read_env_file(ENV_FILE) | dict(os.environ))


def configure(environment: dict[str, str]) -> Config:
    try:
        return Config(environment, Settings.read(environment))
    except BadSetting as problem:
        raise Problem(str(problem)) from None


def read_env_file(path: Path) -> dict[str, str]:
    """Compose reads the same file, so a line that it would take differently is refused."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8 (perhaps UTF-16); save it again as UTF-8") from None
    found = {}
    for binding in parse_stream(io.StringIO(text)):
        if fault := _fault(binding):
            raise Problem(f"{path}, line {_line_number(binding)}: {fault}")
        if binding.key:
            found[binding.key] = binding.value or ""
    check_names(found)
    return found


def check_names(names: Iterable[str]) -> None:
    """A misspelt setting would otherwise be ignored in silence."""
    for name in sorted(set(names) - set(VARIABLES)):
        alike = difflib.get_close_matches(name.upper(), VARIABLES, n=1, cutoff=0.8)
        if alike:
            raise Problem(f"{name} in .env is not a setting; did you mean {alike[0]}?")
        if name.upper().startswith("METABOT_"):
            raise Problem(f"{name} in .env is not a setting; .env.example lists them")


def _fault(binding: Binding) -> str | None:
    """It never quotes the line, which may hold a secret."""
    if binding.key is None and not binding.error:
        return None
    if binding.key is None or binding.value is None or not _NAME.fullmatch(binding.key):
        return "should read NAME=value, with any quotes closed, or start with #"
    written = binding.original.string.partition("=")[2].strip()
    if written.startswith("#"):
        return f"{binding.key} has a comment but no value; give the comment a line of its own"
    if "\t#" in written and written[0] not in "'\"":
        return f"{binding.key} has a tab before its comment; put a space there"
    if "$" in binding.value and not written.startswith("'"):
        return f"{binding.key} holds a $; write the value out, in 'single quotes'"
    return None


def _line_number(binding: Binding) -> int:
    """The parser counts from the blank lines that come before."""
    text, first = binding.original
    return first + text.removesuffix(text.lstrip()).count("\n")
