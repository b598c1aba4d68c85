"""The stages of the router that need no model: explicit signals, then patterns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from services.cognition.routing import deep_patterns as deep
from services.cognition.routing import standard_patterns as standard
from services.cognition.routing.doubt import LONG, may_be_deep
from services.cognition.routing.matching import excerpt, length
from services.cognition.routing.question_signs import FOREIGN_QUESTION, QUESTION_MARK
from services.cognition.routing.signals import signal, without_signal
from services.cognition.routing.stock_phrases import Phrase, stock_phrases
from shared.tiers import Route, Tier

__all__ = ["Undecided", "is_stock", "route", "without_signal"]

# Lengths in words.
_VERY_SHORT = 3
_SHORT = 6
_FOLLOW_UP = 25

_WHOLE_GREETING = re.compile(
    r"\b(good (morning|afternoon|evening)|hello|hi|hey)\b|[早午]安|[早晚]上好|[你您]好"
)


@dataclass(frozen=True)
class Undecided:
    """Left to the classifier. The turn waits for it only if the text may be small talk."""

    may_be_small_talk: bool


def route(
    texts: Sequence[str], *, pinned: Tier | None, previous: Tier | None, was_asked: bool = False
) -> Route | Undecided:
    """Route the messages of one turn. `previous` is the last turn's tier, if that was recent."""
    if signals := [found for text in texts if (found := signal(text))]:
        return _highest(signals)
    if pinned:
        return Route(tier=pinned, reason="this tier is pinned")
    work = None if previous is Tier.LIGHT else previous
    verdicts = [_by_patterns(said, work) for text in texts if (said := excerpt(text))]
    verdict = _combine(verdicts) if verdicts else _standard("the message had no text to go by")
    if was_asked and _may_go_light(verdict) and not all(map(_is_only_courtesy, texts)):
        return _standard("it answered my question, and may need tools")
    return verdict


def is_stock(text: str) -> bool:
    """It has nothing but greetings, thanks, nods and go-aheads."""
    return stock_phrases(excerpt(text).casefold()) is not None


def _may_go_light(verdict: Route | Undecided) -> bool:
    return verdict.tier is Tier.LIGHT if isinstance(verdict, Route) else verdict.may_be_small_talk


def _is_only_courtesy(text: str) -> bool:
    """As "thanks" and "good evening" are, but not "ok thanks" or "evening"."""
    said = excerpt(text).casefold()
    kinds = stock_phrases(said)
    if kinds is None or Phrase.NOD in kinds:
        return False
    return Phrase.CLOSING in kinds or bool(_WHOLE_GREETING.search(said))


def _combine(verdicts: Sequence[Route | Undecided]) -> Route | Undecided:
    """The highest tier wins, and a message that is undecided may yet be the highest."""
    routes = [verdict for verdict in verdicts if isinstance(verdict, Route)]
    doubts = [verdict for verdict in verdicts if isinstance(verdict, Undecided)]
    best = _highest(routes) if routes else None
    if best and best.tier is Tier.DEEP:
        return best
    if not all(doubt.may_be_small_talk for doubt in doubts):
        return Undecided(may_be_small_talk=False)
    if best and (best.tier is Tier.STANDARD or not doubts):
        return best
    return Undecided(may_be_small_talk=True)


def _by_patterns(cased: str, work: Tier | None) -> Route | Undecided:
    text = cased.casefold()
    if found := _as_stock_phrases(text, work) or _as_deep(text):
        return found
    follow_up = _as_follow_up(text, work)
    if follow_up and follow_up.tier is Tier.DEEP:
        return follow_up
    if may_be_deep(text, cased):
        return Undecided(may_be_small_talk=False)
    return (
        follow_up
        or _as_standard(text)
        # In the middle of work, a few odd words are more likely an answer than small talk.
        or Undecided(may_be_small_talk=not work and _may_be_small_talk(text))
    )


def _as_stock_phrases(text: str, work: Tier | None) -> Route | None:
    kinds = stock_phrases(text)
    if kinds is None or standard.DISTRESS.search(text):
        return None
    if Phrase.INSTRUCTION in kinds:
        return _continuing(work) if work else _standard("a go-ahead may need tools")
    if work and Phrase.NOD in kinds and not kinds & {Phrase.CLOSING, Phrase.HOW_ARE_YOU}:
        return _continuing(work)
    if QUESTION_MARK.search(text) and Phrase.HOW_ARE_YOU not in kinds:
        return None
    return Route(tier=Tier.LIGHT, reason="it was a greeting, thanks or small talk")


def _as_deep(text: str) -> Route | None:
    if deep.SOURCE_CODE.search(text):
        return Route(tier=Tier.DEEP, reason="it contained code")
    if deep.PROGRAMMING.search(text) or _is_technical(text):
        return Route(tier=Tier.DEEP, reason="it was about programming")
    if deep.ANALYSIS.search(text):
        return Route(tier=Tier.DEEP, reason="it asked for analysis or research")
    return None


def _is_technical(text: str) -> bool:
    # Any long story holds two of these words by chance.
    needed = 2 + length(text) // LONG
    return len({word.removesuffix("s") for word in deep.TECHNICAL_WORD.findall(text)}) >= needed


def _as_follow_up(text: str, work: Tier | None) -> Route | None:
    if work and length(text) <= _FOLLOW_UP and standard.FOLLOW_UP.search(text):
        return _continuing(work)
    return None


def _as_standard(text: str) -> Route | None:
    if standard.QUESTION.search(text) or _is_short_question(text):
        return _standard("it read as a question")
    if standard.REQUEST.search(text):
        return _standard("it was a request")
    if standard.PERSONAL.search(text) or standard.DISTRESS.search(text):
        return _standard("it was something personal")
    if length(text) >= _SHORT and standard.ENGLISH_OR_CHINESE.search(text):
        return _standard("it was ordinary conversation")
    return None


def _is_short_question(text: str) -> bool:
    # A longer one may be deep, in a language that the patterns cannot read.
    return length(text) <= _SHORT and bool(
        QUESTION_MARK.search(text) or FOREIGN_QUESTION.search(text)
    )


def _may_be_small_talk(text: str) -> bool:
    """For a text that shows no sign of a question or of depth."""
    return (
        length(text) <= _VERY_SHORT
        and len(text) <= 10 * _VERY_SHORT
        and not any(map(str.isdigit, text))
        and not standard.FOLLOW_UP.search(text)
    )


def _highest(routes: Iterable[Route]) -> Route:
    return max(routes, key=lambda found: list(Tier).index(found.tier))


def _standard(reason: str) -> Route:
    return Route(tier=Tier.STANDARD, reason=reason)


def _continuing(work: Tier) -> Route:
    return Route(tier=work, reason="it followed on from the last turn")
