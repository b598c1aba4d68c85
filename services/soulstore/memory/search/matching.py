"""The exact search behind /forget."""

import re
from collections.abc import Iterable

from services.soulstore.memory.search import vocabulary
from services.soulstore.memory.search.shelf import Shelf
from services.soulstore.memory.search.terms import pairs, stem
from services.soulstore.memory.search.vocabulary import fold, is_unspaced
from shared.messages.soul import Passage

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]*\w", re.ASCII)


def holding_all(shelves: Iterable[Shelf], text: str) -> list[Passage]:
    """Unspaced words and e-mail addresses must be there as typed, other words in any form."""
    words = vocabulary.meaningful(vocabulary.words(text))
    if not any(map(vocabulary.pieces, words)):
        return []
    wanted = {term for w in words for term in (pairs(w) if is_unspaced(w) else [stem(w)])}
    literal = [*filter(is_unspaced, words), *_ADDRESS.findall(fold(text))]
    found = [
        passage
        for shelf in shelves
        for passage in shelf.passages_with(wanted)
        if all(each in fold(passage.text) for each in literal)
    ]
    return sorted(found, key=lambda passage: passage.at)
