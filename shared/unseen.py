"""Characters that a person who approves a text cannot see in it."""

import unicodedata

_JOINERS = "\u200c\u200d"  # unseen, but Persian and emoji need them


def is_hidden(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cf") and character not in f"\n\t{_JOINERS}"
