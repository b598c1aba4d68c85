"""Text files, whole or their start."""

import codecs
import re

from services.cognition.attachments.prepared import Prepared, Unreadable
from shared.tokens import clip, estimate_tokens

WHOLE_TOKENS = 25_000
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_OUR_TAGS = re.compile(r"<(/?(?:file|context)\b)", re.IGNORECASE)


def is_text(content: bytes) -> bool:
    return content.startswith(_WIDE_MARKS) or b"\0" not in content[:8192]


def prepare_text(content: bytes) -> Prepared:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable("its text is not UTF-8. Please save it as UTF-8") from None
    if not text.strip():
        raise Unreadable("it is empty")
    return as_text(text, WHOLE_TOKENS)


def as_text(text: str, tokens: int) -> Prepared:
    kept = clip(text, tokens)
    share = max(100 * len(kept) // len(text), 1)
    caveat = "" if kept == text else f"it is long, so I read only its first {share}%"
    # No file can end its own block, or pass for the system's.
    inside = _OUR_TAGS.sub(r"< \1", re.sub(r"\r\n?", "\n", kept)).strip("\n")
    block = {"type": "text", "text": f"<file>\n{inside}\n</file>"}
    return Prepared(block, estimate_tokens(kept), caveat)
