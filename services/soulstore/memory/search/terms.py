"""Turns words into the terms that the index holds.

No language is detected, since a chat message is too short to tell. A word is stemmed by its script
and also filed under a rough root; a script without spaces is filed by characters and pairs.
"""

import re
import unicodedata
import zlib
from functools import lru_cache
from pathlib import Path

import Stemmer  # type: ignore[import-not-found]

from services.soulstore.memory.search import vocabulary
from services.soulstore.memory.search.vocabulary import is_unspaced

_STEMMERS = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
_ENDING = re.compile(
    r"(?<=...)(?:[aeiouy]+(?:[mnrstw]|ch|mi|nt|ns|ll[ae]|ss?t?a|l[ae]r)?|s|[аеиоуыьэюяіє]+[вмх]?)$"
)
_ROOT_LETTERS, _LONGEST_WORD = 5, 64

# Changes whenever the terms may, so that the index is built again.
_SOURCES = "terms.py", "vocabulary.py", "vocabulary.toml"
RECIPE = zlib.crc32(
    b"".join((Path(__file__).parent / name).read_bytes() for name in _SOURCES)
    + Stemmer.version().encode()
)


def terms(text: str) -> list[str]:
    """What `text` is about, in a form that its inflections share."""
    found: list[str] = []
    for word in vocabulary.meaningful(vocabulary.words(text)):
        if is_unspaced(word):
            found += (pair for piece in vocabulary.pieces(word) for pair in pairs(piece))
        else:
            found.append(stem(word))
    return found


def indexed(text: str) -> str:
    """Every term by which `text` can be found, with spaces between."""
    return " ".join(
        " ".join((*word, *pairs(word))) if is_unspaced(word) else _filed_under(word)
        for word in dict.fromkeys(vocabulary.words(text))
    )


def pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(max(len(run) - 1, 1))]


def stem(word: str) -> str:
    word = vocabulary.IRREGULAR.get(word, word)[:_LONGEST_WORD]
    language = _STEMMERS.get(unicodedata.name(word[0], "").partition(" ")[0])
    return (language and _stemmer(language).stemWord(word)) or word


def stop_term(word: str) -> str:
    """Recall never asks for the commonest words, but /forget may: some are names, like Will."""
    return f"__{stem(word)}"


def root(word: str) -> str | None:
    """Joins forms that the stemmer does not: `gatto` and `gatti`, `Hund` and `Hunden`."""
    if any(map(str.isdigit, word)):
        return None
    word = vocabulary.IRREGULAR.get(word, word)[:_LONGEST_WORD]
    return f"_{_ENDING.sub('', word)[:_ROOT_LETTERS]}"


@lru_cache(maxsize=30_000)
def _filed_under(word: str) -> str:
    if word in vocabulary.ENGLISH_STOP:
        return stop_term(word)
    return f"{stem(word)} {root(word) or ''}"


@lru_cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)
