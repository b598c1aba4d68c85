"""What a model is shown of a day, and whether what it cites is there.

It sees no forward, file or web page, nor a reply that drew on one: what it never reads cannot
become a fact, a lesson or a goal.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from services.soulstore.memory.search.vocabulary import fold
from services.soulstore.reflection.rules import Judged
from services.soulstore.soul import Soul
from shared.messages.base import OWNER
from shared.messages.reflection import Citation, Recounted
from shared.tokens import clip_middle, estimate_tokens

_OWNERS_TOKENS, _REPLY_TOKENS, _TOKENS_AROUND = 300, 150, 45


@dataclass
class Material:
    zone: tzinfo | None
    shown: dict[str, Recounted] = field(default_factory=dict)

    def show(self, soul: Soul, turns: Sequence[Judged], tokens: int) -> tuple[Recounted, ...]:
        """Of a long day: what went badly, with the turn after it, and then the latest."""
        telling = {n + step for n, each in enumerate(turns) if each.signs for step in (0, 1)}
        chosen = {}
        for place in sorted(range(len(turns)), key=lambda n: (n in telling, n), reverse=True):
            turn = self._recount(soul, turns[place])
            tokens -= estimate_tokens(turn.owner + (turn.you or "")) + _TOKENS_AROUND
            if tokens < 0:
                break
            chosen[place] = self.shown[turn.id] = turn
        return tuple(chosen[place] for place in sorted(chosen))

    def check(self, soul: Soul) -> None:
        if not self.shown or not all(map(soul.index.has, self.shown)):
            raise ValueError("the model read something that has been forgotten since")

    def real(self, turns: Iterable[str]) -> tuple[str, ...]:
        return tuple(turn for turn in dict.fromkeys(turns) if turn in self.shown)

    def bears_out(self, citation: Citation) -> bool:
        turn, quote = self.shown.get(citation.turn), _bare(citation.quote)
        return bool(turn and quote and quote in _bare(turn.owner))

    def _recount(self, soul: Soul, judged: Judged) -> Recounted:
        turn = judged.turn
        # Words that the model refused would get the whole day refused.
        own, reply = (
            soul.index.past(OWNER).words(turn.id) if turn.outcome != "refused" else ("", "")
        )
        return Recounted(
            id=turn.id,
            at=f"{turn.at.astimezone(self.zone):%a %Y-%m-%d %H:%M}",
            kind=judged.kind,
            owner=clip_middle(own, _OWNERS_TOKENS),
            you=None if turn.handling.hearsay else clip_middle(reply, _REPLY_TOKENS),
            signs=judged.signs,
        )


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))
