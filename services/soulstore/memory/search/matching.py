"""The exact search behind /forget."""

import re
from collections.abc import Iterable

from services.soulstore.memory.search import vocabulary
from services.soulstore.memory.search.shelf import Shelf
from services.soulstore.memory.search.terms import pairs, stem, stop_term
from services.soulstore.memory.search.vocabulary import fold, is_unspaced

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]*\w", re.ASCII)


def _choices(word: str) -> list[tuple[str, ...]]:
    """A message with this word has one term of each."""
    return list(zip(pairs(word))) if is_unspaced(word) else [(stem(word), stop_term(word))]


def holding_all(shelves: Iterable[Shelf], text: str) -> list[tuple[str, str]]:
    """Unspaced words and e-mail addresses must be there as typed, other words in any form."""
    if not (words := vocabulary.words(text)):
        return []
    wanted = [choice for word in words for choice in _choices(word)]
    literal = [*filter(is_unspaced, words), *_ADDRESS.findall(fold(text))]
    found = sorted((x for shelf in shelves for x in shelf.texts_with(wanted)), key=lambda x: x[0])
    return [
        (record, said) for _, record, said in found if all(each in fold(said) for each in literal)
    ]
