"""Characters that a person who approves a text cannot see in it."""

import unicodedata

_UNSEEN_BUT_NEEDED = "\n\t\u200c\u200d"  # Persian and emoji need the joiners


def is_hidden(character: str) -> bool:
    is_selector = "\U000e0100" <= character <= "\U000e01ef"
    is_control = unicodedata.category(character) in ("Cc", "Cf")
    return is_selector or (is_control and character not in _UNSEEN_BUT_NEEDED)
