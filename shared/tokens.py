"""A token count that needs no tokenizer, for budgets."""

import math
from datetime import timedelta

ASCII_PER_TOKEN = 3.5
TOKENS_AROUND_A_TURN = 8
CACHE_LIFE = timedelta(minutes=5)  # of a prompt in the model's cache


def estimate_tokens(text: str) -> int:
    """Other scripts take about a token a character."""
    in_ascii = len(text if text.isascii() else text.encode("ascii", "ignore"))
    return math.ceil(in_ascii / ASCII_PER_TOKEN) + len(text) - in_ascii


def clip(text: str, tokens: int) -> str:
    """The start of `text` that fits, with an ellipsis if anything was cut."""
    if estimate_tokens(text) <= tokens:
        return text
    kept = text[: int(max(tokens - 1, 0) * ASCII_PER_TOKEN)]
    while kept and (excess := estimate_tokens(kept) + 1 - tokens) > 0:
        kept = kept[:-excess]
    return f"{kept}…" if kept else ""


def clip_middle(text: str, tokens: int) -> str:
    """Both ends of `text`, since a question or an unfinished sentence stands at the end."""
    if len(text) <= tokens or estimate_tokens(text) <= tokens:
        return text
    return clip(text, tokens // 2) + clip(text[::-1], tokens // 2)[::-1]
