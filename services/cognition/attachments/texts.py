"""Text files, whole or their start."""

import codecs
import re

from services.cognition.attachments.prepared import Prepared, Unreadable
from shared.tokens import clip, estimate_tokens

WHOLE_TOKENS = 25_000
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_OUR_TAGS = re.compile(r"<(/?(?:file|context)\b)", re.IGNORECASE)


def prepare_text(content: bytes) -> Prepared | None:
    """None if it is no text."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        if b"\0" in content and not content.startswith(_WIDE_MARKS):
            return None
        raise Unreadable("its text is not UTF-8. Please save it as UTF-8") from None
    if text.count("\0") > len(text) / 10:  # some exports leave a few
        return None
    text = re.sub(r"\r\n?", "\n", text.replace("\0", "")).strip("\n")
    if not text.strip():
        raise Unreadable("it is empty")
    return as_text(text, WHOLE_TOKENS)


def as_text(text: str, tokens: int) -> Prepared:
    kept = clip(text, tokens)
    share = max(100 * len(kept) // len(text), 1)
    caveat = "" if kept == text else f"it is long, so I read only its first {share}%"
    # No file can end its own block, or pass for the system's.
    inside = _OUR_TAGS.sub(r"< \1", kept)
    block = {"type": "text", "text": f"<file>\n{inside}\n</file>"}
    return Prepared(block, estimate_tokens(kept), caveat)
