"""How Telegram and a monospaced font see single characters."""

import re
import unicodedata

_LINE_END = re.compile(r"\r\n?|[\v\f\x1c-\x1f\u2028\u2029]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b]")
_VISIBLE = re.compile(r"[^\s\u180e\u200b-\u200f\u202a-\u202e\u2060\u2800\ufeff]")
_EMOJI_STYLE = "\ufe0f"


def clean(text: str) -> str:
    """Unify line ends and replace what Telegram would refuse: controls and lone surrogates."""
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return _CONTROL.sub("\ufffd", _LINE_END.sub("\n", text))


def is_blank(text: str) -> bool:
    """Whether Telegram would call a message of this text empty."""
    return not _VISIBLE.search(text)


def is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F")


def display_width(text: str) -> int:
    """The columns `text` takes in a monospaced font."""
    return len(text) if text.isascii() else sum(map(_columns, text))


def _columns(character: str) -> int:
    if character == _EMOJI_STYLE:
        return 1  # widens the narrow symbol before it
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if is_wide(character) else 1
