"""Splits text into words, and knows which of them say nothing."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Set
from functools import cache
from pathlib import Path
from typing import Literal

HAN = "\u3005\u3400-\u9fff\U00020000-\U0003134f"
HIRAGANA, KATAKANA, HANGUL = "\u3041-\u3096", "\u30a1-\u30fa\u30fc", "\uac00-\ud7a3"
SOUTHEAST_ASIAN = "\u0e01-\u0eff\u1000-\u1049\u1780-\u17d3"  # Thai, Lao, Burmese, Khmer
_UNSPACED = HAN + HIRAGANA + KATAKANA + HANGUL + SOUTHEAST_ASIAN
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not `\w`
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]+|[{_INDIC}])+")
_SYLLABLE = re.compile(f"[{HANGUL}]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0640\u00ad]")
_STROKED = {"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_STROKED_LETTER = re.compile(f"[{''.join(_STROKED)}]")

is_unspaced = re.compile(f"[{_UNSPACED}]").match  # Korean too, whose particles stick to its words


def fold(text: str) -> str:
    """Without case, accents and variant forms."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _STROKED_LETTER.sub(lambda m: _STROKED[m[0]], bare))


def words(text: str) -> list[str]:
    """Folded. A run of a script without spaces is one word."""
    return _WORD.findall(fold(text))


def either(options: Iterable[str]) -> str:
    """A pattern that prefers the longest."""
    return "|".join(map(re.escape, sorted(options, key=len, reverse=True)))


_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_STOP = [
    (frozenset(words(listed.partition("|")[0])), frozenset(words(listed)))
    for listed in _LISTS["stop"].values()
]
_UNSPACED_STOP = re.compile(either(words(_LISTS["unspaced_stop"])))
_PARTICLE = re.compile(f"(?<=.)(?:{either(words(_LISTS['korean_particles']))})$")
ENGLISH_STOP = frozenset(words(_LISTS["stop"]["en"]))
IRREGULAR: dict[str, str] = dict(pair.split(":") for pair in _LISTS["irregular"].split())


def meaningful(found: list[str]) -> list[str]:
    """`found` without the stop words of English and of the language that it seems to be in."""
    stop = _stop_words(set(found))
    return [word for word in found if word not in stop]


def pieces(run: str) -> list[str]:
    """What is left of an unspaced run without its grammar."""
    return _UNSPACED_STOP.sub(" ", _PARTICLE.sub("", run)).split()


def sounds(kind: Literal["personal", "recollecting", "seeking_advice"], found: list[str]) -> bool:
    text = f" {' '.join(found)} "
    return any(sign in text for sign in _signs(kind))


@cache
def _signs(kind: str) -> list[str]:
    phrases = (" ".join(words(phrase)) for phrase in _LISTS[kind].split(","))
    # Korean has spaces, and a lone syllable of it is part of too many words.
    return [p if is_unspaced(p) and not _SYLLABLE.fullmatch(p) else f" {p} " for p in phrases]


def _stop_words(found: Set[str]) -> Set[str]:
    votes = [len(found & signs) for signs, _ in _STOP]
    most = max(*votes, 1)
    likely = (stop for (_, stop), count in zip(_STOP, votes, strict=True) if count == most)
    # A word of another script is never a vote against its own language.
    foreign = (w for signs, _ in _STOP for w in found & signs if not w.isascii())
    return ENGLISH_STOP.union(*likely, foreign)
