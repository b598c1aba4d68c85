"""What a person types in front of a message to choose the tier themselves."""

import re

from shared.tiers import Route, Tier

_MARKER = re.compile(
    r"""\s*+(?:
        (?P<tilde>[~～]) (?! [~～/\\] | [$€£¥.]?\d | [a-z_][a-z0-9_-]*+/ )  # ~~a~~ ~/a ~5 ~root/a
      | [?？] (?! \s*+[?？!！] )
    )\s*+""",
    re.VERBOSE,
)
_COMMAND = re.compile(r"\s*+/([A-Za-z][A-Za-z0-9_]{0,31})(?:@\w++)?(?!\S)")
_ROOT_FOLDERS = re.compile(r"bin|boot|dev|etc|home|lib|mnt|opt|proc|root|srv|sys|tmp|usr|var")


def signal(text: str) -> Route | None:
    """The route that the text asks for by name, if it does."""
    if marker := _marker(text):
        if marker["tilde"]:
            return Route(tier=Tier.DEEP, reason="the message began with ~")
        return Route(tier=Tier.STANDARD, reason="the message began with ?")
    command = _COMMAND.match(text)
    if command and not _ROOT_FOLDERS.fullmatch(command[1]):
        return Route(tier=Tier.DEEP, reason="the message was a command")
    return None


def without_signal(text: str) -> str:
    """The text as the model should read it: without a leading ~ or ? marker."""
    marker = _marker(text)
    return text[marker.end() :] if marker else text


def _marker(text: str) -> re.Match[str] | None:
    # With no words after it, the mark is the message: "?", "~_~".
    marker = _MARKER.match(text)
    return marker if marker and any(map(str.isalnum, text)) else None
