"""Weaves who the bot is, the thread and the new message into a prompt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise

from services.cognition.core import layers
from shared.messages.base import Person, signed
from shared.messages.soul import THREAD_TOKENS, Context, PastTurn
from shared.messages.turns import ContextReport, LayerUse
from shared.model.reply import Json
from shared.prompts import prompt
from shared.tiers import Tier
from shared.tokens import CACHE_LIFE, TOKENS_AROUND_A_TURN, clip, estimate_tokens

LIGHT_TOKENS = 800
_PAUSES_OF_A_SLOW_CHAT, _BREAKS_OF_A_HABIT = 3, 2
_LONG_CACHE_LIFE = timedelta(hours=1)
_PERSONA = prompt(__file__, "persona")
_SMALL_TALK = prompt(__file__, "small_talk")
_NO_MEMORY = prompt(__file__, "no_memory")
_UNPROMPTED = "[No message: you spoke first.]"
_UNFINISHED = "[This answer was stopped or never arrived.]"
_CACHED = {"cache_control": {"type": "ephemeral"}}
_CACHED_LONG = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
_CONTEXT_TAG = re.compile(r"<(/?context)", re.IGNORECASE)


@dataclass(frozen=True)
class Enclosed:
    """Files, as blocks for the start of the message that they came with."""

    blocks: tuple[Json, ...] = ()
    note: str = ""
    earlier: str | None = None  # the mark by which to find that message, if it is in the thread


@dataclass(frozen=True)
class Prompt:
    system: str
    thread: tuple[tuple[str, str], ...]  # what the person said and what the bot said
    moment: str
    text: str
    recalled: str = ""
    files: Enclosed = field(default_factory=Enclosed)
    is_cached: bool = True
    is_system_cached_long: bool = False

    @property
    def context(self) -> str:
        # Remembered text cannot end the block that marks it as mere information.
        inside = _CONTEXT_TAG.sub(
            r"< \1", _paragraphs([self.moment, self.files.note, self.recalled])
        )
        return f"<context>\n{inside}\n</context>"

    @property
    def tokens(self) -> int:
        around = estimate_tokens(self.system + self.context + self.text)
        return around + sum(map(_tokens, self.thread))

    def shortened(self) -> "Prompt":
        """For a model with a small window. The identity always stays."""
        thread = self.thread[(len(self.thread) + 1) // 2 :]
        recalled = clip(self.recalled, estimate_tokens(self.recalled) // 2)
        return replace(self, thread=thread, recalled=recalled if len(recalled) > 500 else "")

    def request(self) -> Json:
        """The cache ends with the thread: the context block is not part of the next prompt."""
        messages: list[Json] = [
            {"role": role, "content": [_text(text)]}
            for turn in self.thread
            for role, text in zip(("user", "assistant"), turn, strict=True)
        ]
        lasting = _cached if self.is_cached else _text
        if messages:
            messages[-1]["content"] = [lasting(self.thread[-1][1])]
        messages.append({"role": "user", "content": [_text(self.context), _text(self.text)]})
        if self.files.blocks and (place := self._turn_with_files()) is not None:
            # They keep their place in later prompts, which therefore find them in the cache.
            *blocks, last = self.files.blocks
            messages[2 * place]["content"][:0] = [*blocks, last | _CACHED]
        system = _cached_long if self.is_system_cached_long else lasting
        return {"system": [system(self.system)], "messages": messages}

    def _turn_with_files(self) -> int | None:
        if (mark := self.files.earlier) is None:
            return len(self.thread)
        return max((n for n, turn in enumerate(self.thread) if mark in turn[0]), default=None)


@dataclass(frozen=True)
class Weaver:
    context: Context
    person: Person
    now: datetime  # in the person's zone
    remembers: bool
    earlier_try: str = ""
    in_group: bool = False

    def weave(self, tier: Tier, text: str) -> Prompt:
        text = signed(self.person.label, text) if self.in_group else text
        return self._light(text) if tier is Tier.LIGHT else self._full(tier, text)

    def report(self) -> ContextReport:
        seven = [
            *layers.stable_layers(self.context, self._partner),
            layers.memory(self.context, self.now.tzinfo),
        ]
        thread = sum(map(_tokens, self._full(Tier.STANDARD, "").thread))
        return ContextReport(
            layers=tuple(layer.use for layer in seven),
            thread=LayerUse(name="Thread", tokens=thread, budget=THREAD_TOKENS),
            light=LayerUse(
                name="A light prompt", tokens=self._light("").tokens, budget=LIGHT_TOKENS
            ),
            remembers=self.remembers,
        )

    @property
    def _partner(self) -> Person | None:
        return None if self.in_group else self.person

    def _full(self, tier: Tier, text: str) -> Prompt:
        stable = layers.stable_layers(self.context, self._partner)
        return Prompt(
            system=_paragraphs([_PERSONA, *(layer.text for layer in stable)]),
            thread=tuple(map(_spoken, self.context.thread)),
            moment=self._moment(),
            text=text,
            recalled=layers.memory(self.context, self.now.tzinfo).text,
            is_cached=not self._is_slow,
            # Each model has its own cache, and the deep one is seldom asked twice in an hour.
            is_system_cached_long=tier is Tier.STANDARD and self._returns_within_the_hour,
        )

    @property
    def _is_slow(self) -> bool:
        """Writing to the cache costs a quarter more, which a slow chat never gets back."""
        latest = self._pauses[-_PAUSES_OF_A_SLOW_CHAT:]
        return sum(pause > CACHE_LIFE for pause in latest) == _PAUSES_OF_A_SLOW_CHAT

    @property
    def _returns_within_the_hour(self) -> bool:
        """An hour in the cache costs double, which two later turns more than pay back."""
        breaks = [pause for pause in self._pauses if pause > CACHE_LIFE][-_BREAKS_OF_A_HABIT:]
        return sum(each < _LONG_CACHE_LIFE for each in breaks) == _BREAKS_OF_A_HABIT

    @cached_property
    def _pauses(self) -> list[timedelta]:
        moments = [*(turn.at for turn in self.context.thread), self.now]
        return [later - earlier for earlier, later in pairwise(moments)]

    def _light(self, text: str) -> Prompt:
        who = layers.identity(self.context.character, budget=270)
        whom = layers.relationship(self.context, self._partner, budget=150)
        system = _paragraphs([_PERSONA, who.text, whom.text, _SMALL_TALK])
        bare = Prompt(system, (), self._moment(), text)
        return replace(bare, thread=_latest(self.context.thread, LIGHT_TOKENS - bare.tokens))

    def _moment(self) -> str:
        now = layers.moment(self.context.character, self.now)
        return _paragraphs([now, "" if self.remembers else _NO_MEMORY, self.earlier_try])


def _latest(thread: Sequence[PastTurn], room: int) -> tuple[tuple[str, str], ...]:
    """The turns that fit in `room`. The last one is cut to fit rather than left out."""
    kept: list[tuple[str, str]] = []
    for turn in map(_spoken, reversed(thread)):
        if _tokens(turn) > room:
            share = (room - TOKENS_AROUND_A_TURN) // 2
            if not kept and share > 10:
                kept.append((clip(turn[0], share), clip(turn[1], share)))
            break
        kept.append(turn)
        room -= _tokens(turn)
    return tuple(reversed(kept))


def _spoken(turn: PastTurn) -> tuple[str, str]:
    reply = turn.reply.strip()
    ending = "" if turn.finished and reply else _UNFINISHED
    return turn.said.strip() or _UNPROMPTED, _paragraphs([reply, ending])


def _tokens(turn: tuple[str, str]) -> int:
    return sum(map(estimate_tokens, turn)) + TOKENS_AROUND_A_TURN


def _paragraphs(texts: Sequence[str]) -> str:
    return "\n\n".join(filter(None, texts))


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _cached(text: str) -> Json:
    return _text(text) | _CACHED


def _cached_long(text: str) -> Json:
    return _text(text) | _CACHED_LONG
