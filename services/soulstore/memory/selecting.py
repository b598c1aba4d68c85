"""Which messages /forget means. What it selects is erased, so every word has to be there."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache

from services.soulstore.memory import records
from services.soulstore.memory.search import vocabulary
from services.soulstore.memory.search.terms import stem, terms
from services.soulstore.soul import Soul

_STEMMERS_OWN = re.compile("(?<=.)[eily]{1,2}$")  # as in happi, die for dying, sky for skies


def holds_all(text: str, words: str) -> bool:
    """As whole words in any form, or in a script without spaces as they were typed."""
    wanted, folded = vocabulary.words(words), vocabulary.fold(text)
    present = set(map(stem, set(vocabulary.words(text))))
    return bool(wanted) and all(
        word in folded if vocabulary.is_unspaced(word) else stem(word) in present for word in wanted
    )


def may_hold_all(words: str) -> Callable[[str], bool]:
    """A quick test that passes whatever `holds_all` does, and little else."""
    stems = [each for each in map(stem, vocabulary.words(words)) if each.isascii()]
    beginnings = [
        (_STEMMERS_OWN.sub("", each), *_irregular_forms().get(each, ())) for each in stems
    ]

    def passes(text: str) -> bool:
        folded = vocabulary.fold(text)
        return all(any(each in folded for each in some) for some in beginnings)

    return passes


@cache
def _irregular_forms() -> dict[str, list[str]]:
    forms = defaultdict(list)
    for word in vocabulary.IRREGULAR:
        forms[stem(word)].append(word)
    return dict(forms)


def messages_with(soul: Soul, scope: str, words: str) -> list[tuple[str, str]]:
    """Each as its record's id and its text, oldest first."""
    if terms(words):
        candidates = [(each.record, each.text) for each in soul.index.matching(scope, words)]
    else:  # the index leaves out the commonest words, and some are also names: Will, May
        first = "".join(vocabulary.words(words)[:1])
        candidates = [each for each in _every_message(soul, scope) if first in each[1].casefold()]
    return [each for each in candidates if holds_all(each[1], words)]


def _every_message(soul: Soul, scope: str) -> Iterator[tuple[str, str]]:
    exchange_of: dict[tuple[str, int], str] = {}
    for record in _records(soul, scope):
        match record:
            case records.ExchangeRecord():
                exchange_of |= {(record.chat, words.id): record.id for words in record.said}
                yield from ((record.id, words.text) for words in record.said)
                yield record.id, record.reply
            case records.CorrectionRecord(said=edit):
                yield exchange_of.get((record.chat, edit.id), record.id), edit.text
            case records.ImportedRecord():
                yield record.id, record.text


def _records(soul: Soul, scope: str) -> Iterator[records.Record]:
    for log in sorted(filter(records.is_conversation_log, soul.vault.seals)):
        for line in soul.vault.lines(log):
            with suppress(ValueError):
                if (record := records.RECORD.validate_json(line)).scope == scope:
                    yield record
