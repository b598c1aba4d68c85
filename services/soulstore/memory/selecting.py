"""Which texts /forget means, where no index says. Every word has to be there."""

import re
from collections import defaultdict
from functools import cache

from services.soulstore.memory.search import vocabulary
from services.soulstore.memory.search.terms import stem

_STEMMERS_OWN = re.compile("(?<=.)[eily]{1,2}$")  # as in happi, die for dying, sky for skies
_KEEPS_ITS_BEGINNING = re.compile("[a-z0-9]+|[а-я]+").fullmatch  # when it is stemmed


class Sought:
    """The words after /forget."""

    def __init__(self, words: str) -> None:
        wanted = vocabulary.words(words)
        self._as_typed = [word for word in wanted if vocabulary.is_unspaced(word)]
        stems = (stem(word) for word in wanted if not vocabulary.is_unspaced(word))
        self._beginnings = {each: _beginnings(each) for each in stems}
        self._signs = [*zip(self._as_typed), *self._beginnings.values()]

    def _may_be_in(self, text: str) -> bool:
        """A quick test that passes whatever `is_in` does, and little else."""
        folded = vocabulary.fold(text)
        for some in self._signs:
            if not any(map(folded.__contains__, some)):
                return False
        return bool(self._signs)

    def is_in(self, text: str) -> bool:
        """As whole words in any form, or in a script without spaces as they were typed."""
        if not self._may_be_in(text):
            return False
        present = vocabulary.words(text)
        return all(
            any(stem(word) == wanted for word in present if word.startswith(beginnings))
            for wanted, beginnings in self._beginnings.items()
        )


def _beginnings(wanted: str) -> tuple[str, ...]:
    """Every word with this stem begins with one of them."""
    regular = _STEMMERS_OWN.sub("", wanted) if _KEEPS_ITS_BEGINNING(wanted) else ""
    return regular, *_irregular_forms().get(wanted, ())


@cache
def _irregular_forms() -> dict[str, list[str]]:
    forms = defaultdict(list)
    for word in vocabulary.IRREGULAR:
        forms[stem(word)].append(word)
    return dict(forms)
