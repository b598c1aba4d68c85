"""Whether the bot has yet to introduce itself."""

from services.soulstore.soul import Soul
from shared.messages.base import OWNER
from shared.messages.companionship import INTRODUCTION, MayIntroduce
from shared.messages.soul import Done

# In the ledger. Either may leave a soul without a conversation, but not without a past.
_PAST = b'"action":"import"', b'"action":"erase"'


def may_introduce(soul: Soul, question: MayIntroduce) -> Done:
    segments = (path.read_bytes() for path in soul.vault.ledger.segments())
    has_lived = (
        soul.index.has(INTRODUCTION)
        or any(at < question.woke for at in soul.index.past(OWNER).moments(1))
        or any(action in segment for segment in segments for action in _PAST)
    )
    return Done(refusal="This is not my first start." if has_lived else None)
