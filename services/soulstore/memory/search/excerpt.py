"""Cuts a long message down to the part that matters."""

import re
from collections.abc import Mapping

from services.soulstore.memory.search.terms import indexed
from services.soulstore.memory.search.vocabulary import fold, is_unspaced

_PIECES = 4  # to an excerpt
_STEM_LETTERS = 4


def excerpt(text: str, rarity: Mapping[str, float], characters: int) -> str:
    """The stretch of `text` with the rarest terms; its start if it has none."""
    if len(text) <= characters:
        return text
    size = max((characters - 2) // _PIECES, 1)
    pieces = re.findall(rf".{{1,{size}}}$|.{{0,{size - 1}}}[\s。，]|.{{1,{size}}}", text, re.DOTALL)
    hints = {term if is_unspaced(term) else term.strip("_")[:_STEM_LETTERS] for term in rarity}
    held = [_terms_in(piece, hints, rarity) for piece in pieces]

    def worth(start: int) -> tuple[float, float]:
        """Among equals, the stretch that has its terms in the middle."""
        window = held[start : start + _PIECES]
        whole, middle = (set[str]().union(*part) for part in (window, window[1:-1]))
        return sum(rarity[t] for t in sorted(whole)), sum(rarity[t] for t in sorted(middle))

    start = max(range(max(len(pieces) - _PIECES, 0) + 1), key=worth)
    kept = "".join(pieces[start : start + _PIECES]).strip()
    return f"{'…' * (start > 0)}{kept}{'…' * (start + _PIECES < len(pieces))}"


def _terms_in(piece: str, hints: set[str], rarity: Mapping[str, float]) -> set[str]:
    folded = fold(piece)
    if not any(hint in folded for hint in hints):  # far quicker than stemming every piece
        return set()
    return rarity.keys() & indexed(piece).split()
