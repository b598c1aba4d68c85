"""Goals that the bot thought of itself."""

from services.evolver.records import RecordBook, State, Unasked
from shared.bus import Delivery
from shared.messages.evolution import UNASKED_DAYS_APART, SuggestGoal
from shared.runtime import Runtime


class Suggestions:
    def __init__(self, runtime: Runtime, book: RecordBook) -> None:
        self._runtime, self._book = runtime, book

    async def on_suggestion(self, idea: SuggestGoal, _: Delivery) -> None:
        """Soulstore counts the days too, but /forget can make it lose count."""
        records = self._book.records
        is_too_soon = any(
            each.state is State.QUEUED or (idea.day - each.unasked.day).days < UNASKED_DAYS_APART
            for each in records.evolutions
            if each.unasked
        )
        if not is_too_soon:
            unasked = Unasked(day=idea.day, reason=idea.reason)
            records.queue(idea.id, idea.goal, self._runtime.clock.now(), unasked)
            self._book.save()
