"""Parser rules for links, and for URLs and backslashes that must arrive as written."""

import re
from urllib.parse import urlsplit

from markdown_it.rules_inline import StateInline

from services.gateway.markup.characters import is_blank

MAX_URL_BYTES = 2048

_LINK = re.compile(
    r"""
    !?\[ (?P<label> (?: [^\[\]] | \[ [^\[\]]*+ \] )*+ ) \]
    \( <? (?P<url> (?i:https?):// (?: [^\s()<>] | \( [^\s()<>]*+ \) )++ ) >?
    (?: [ ]+ " (?P<title> [^"\n]*+ ) " )? \)
    """,
    re.VERBOSE,
)
_HOST = re.compile(r"(?:[^\W_][\w-]*\.)+[^\W_][\w-]*\.?(?::\d+)?")
_URL_AFTER_SCHEME = re.compile(r"://(?:[A-Za-z0-9_.~:/?#@!$&'()*+,;=%-]|\[\w*\])+")
_PATH = re.compile(
    r"""
    (?: (?<=\b[A-Za-z]:) | (?<=[.%¯]) | (?=\\\\ | \\_?[^\W_]+\\[^\W_] | \\[^\W_]) )
    \\ (?: [\w.$\\-] | (?<=\\) (?: ~ | \*(?!\*) ) )*
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:([*_~`])|[\[\]])")


def link(state: StateInline, silent: bool) -> bool:
    """A link or an image. One that Telegram would refuse does not match, and so stays text."""
    match = _LINK.match(state.src, state.pos, state.posMax)
    if silent or state.linkLevel or not match or not _is_web_url(match["url"]):
        return False
    state.push("link_open", "a", 1)
    if is_blank(match["label"]):
        state.append_pending(match["url"])
    else:
        _tokenize_label(state, *match.span("label"))
    state.push("link_close", "a", -1).meta["url"] = match["url"]
    if match["title"]:
        state.append_pending(f" ({match['title']})")
    state.pos = match.end()
    return True


def bare_url(state: StateInline, silent: bool) -> bool:
    """Keep a URL's `*` and `_` from being markup, except for those that may close around it."""
    match = _URL_AFTER_SCHEME.match(state.src, state.pos, state.posMax)
    if silent or not match:
        return False
    text = match[0].rstrip("*_~.,;:!?')")
    state.append_pending(text)
    state.pos += len(text)
    return True


def backslash(state: StateInline, silent: bool) -> bool:
    """Drop a backslash only where it disarms a style marker: paths and LaTeX need theirs."""
    if silent or state.src[state.pos] != "\\":
        return False
    if match := _PATH.match(state.src, state.pos, state.posMax):
        state.append_pending(match[0])
    elif match := _ESCAPE.match(state.src, state.pos, state.posMax):
        state.append_pending(match[1] or match[0])
    else:
        return False
    state.pos = match.end()
    return True


def _tokenize_label(state: StateInline, start: int, end: int) -> None:
    outer_end = state.posMax
    state.pos, state.posMax = start, end
    state.linkLevel += 1
    state.md.inline.tokenize(state)
    state.linkLevel -= 1
    state.posMax = outer_end


def _is_web_url(url: str) -> bool:
    if len(url.encode()) > MAX_URL_BYTES or not url.isprintable():
        return False
    try:
        parts = urlsplit(url)
        return parts.port != 0 and bool(_HOST.fullmatch(parts.netloc))
    except ValueError:
        return False
