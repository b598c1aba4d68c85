"""A post as a Markdown file that Hugo and Hexo both build, and in which text stays text."""

import hashlib
import json
import re
import unicodedata
from datetime import datetime
from pathlib import Path

from markdown_it import MarkdownIt

from shared.files import replace_file

_BLOCKS = MarkdownIt("commonmark", {"html": False})
_RISKY = re.compile(
    r"(?P<escaped>\\[!-/:-@\[-`{-~])"
    r"|(?P<span>(?<!`)(?P<ticks>`{1,2})(?P<code>[^`\n]+)(?P=ticks)(?!`))"
    # HTML, templates, fences, images, and every link that is not plainly to the web.
    r"|[<{`]|~(?=~~)|!(?=\[)|(?<=\]):|(?<=\])\((?!https?://[^\s\"'()<>{}`\\]+\))"
)
_UNSAFE_IN_A_SPAN = re.compile(r"[<{]|~~~|!\[|\][:(]")
_SHORTCODE = re.compile(r"\{(?=\{[<%])")  # Hugo runs one even in code
_WORD_JOINER = "\u2060"


def write_post(folder: Path, title: str, text: str, now: datetime) -> Path:
    """Raises OSError. Only the same post can have the same name."""
    mark = hashlib.sha256(f"{title}\n{text}".encode()).hexdigest()[:8]
    path = folder / f"{'-'.join([f'{now:%Y-%m-%d}', *_slug(title), mark])}.md"
    head = [
        f"title: {json.dumps(title, ensure_ascii=False)}",
        f"date: {now.isoformat(timespec='seconds')}",
        "disableNunjucks: true",
    ]
    replace_file(path, "\n".join(["---", *head, "---", "", harmless(text), ""]).encode(), 0o644)
    return path


def harmless(markdown: str) -> str:
    """Safe however a parser reads it: outside the fences that are written here, no `<` is left."""
    lines, parts, done = re.split(r"\r\n?|\n", markdown), [], 0
    for token in _BLOCKS.parse(markdown):
        if token.type in ("fence", "code_block") and token.map:
            parts += [_prose(lines[done : token.map[0]]), _fenced(token.content, token.info)]
            done = token.map[1]
    return "\n\n".join(filter(None, [*parts, _prose(lines[done:])]))


def _prose(lines: list[str]) -> str:
    return _RISKY.sub(_defused, "\n".join(lines).strip("\n"))


def _defused(found: re.Match[str]) -> str:
    if found["span"] and not _UNSAFE_IN_A_SPAN.search(found["code"]):
        return found[0]
    # A reference means nothing inside a code span, so such a span becomes plain text.
    literal = found["code"] or found[0][-1]
    return re.sub(r"[^\w\s]|_", lambda sign: f"&#{ord(sign[0])};", literal)


def _fenced(code: str, info: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    language = re.findall(r"^[A-Za-z0-9+#-]*", info.strip())[0]
    body = _SHORTCODE.sub("{" + _WORD_JOINER, code.rstrip("\n"))
    return f"{fence}{language}\n{body}\n{fence}"


def _slug(title: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return re.findall(r"[a-z0-9]+", plain.lower()[:60])
