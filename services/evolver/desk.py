"""The owner's word: goals, approvals and the history. Only gateway can write to this stream."""

from services.evolver import wording
from services.evolver.crier import Crier
from services.evolver.foreman import Foreman
from services.evolver.records import Evolution, RecordBook, State, Step
from shared.bus import Delivery, Handler
from shared.messages import evolution as messages
from shared.messages.base import Button
from shared.messages.evolution import Account
from shared.runtime import Runtime

MOST_QUEUED, _PAGE = 20, 15
_OPEN = (State.QUEUED, State.RUNNING, State.WAITING)
_STALE = "That approval is no longer open, so nothing was changed. /evolutions shows how I stand."


class Desk:
    def __init__(self, runtime: Runtime, book: RecordBook, foreman: Foreman, crier: Crier) -> None:
        self._runtime, self._book, self._foreman, self._crier = runtime, book, foreman, crier
        self.handlers: tuple[Handler, ...] = (
            self.on_goal,
            self.on_list_goals,
            self.on_drop,
            self.on_decide,
            self.on_list,
            self.on_show,
        )

    async def on_goal(self, word: messages.AddGoal, _: Delivery) -> Account:
        if obstacle := await self._foreman.obstacle():
            return Account(text=f"I cannot evolve here: {obstacle}.")
        records = self._book.records
        ahead = len(records.having(*_OPEN, State.APPROVED))
        if any(each.id == word.id for each in records.evolutions):
            return Account(text="I have that goal already.")
        if len(word.goal) > messages.GOAL_CHARACTERS:
            return Account(text=f"A goal has up to {messages.GOAL_CHARACTERS:,} characters.")
        if ahead >= MOST_QUEUED:
            return Account(text=f"{ahead} goals are waiting already. /goals cancels one.")
        number = records.queue(word.id, word.goal, self._runtime.clock.now()).number
        self._book.save()
        place = f"It waits behind {ahead} more" if ahead else "It starts now"
        return Account(text=f"That is evolution {number}. {place}; /goals cancels it.")

    async def on_list_goals(self, _word: messages.ListGoals, _: Delivery) -> Account:
        if not (goals := self._book.records.having(*_OPEN, State.APPROVED)):
            return Account(text="No goal is waiting. /evolve WHAT adds one.")
        buttons = tuple(
            Button(label=f"Cancel {each.number}", action=f"{messages.DROP_GOAL}:{each.number}")
            for each in goals
            if each.state in _OPEN
        )
        return Account(text="\n".join(map(wording.progress, goals)), buttons=buttons)

    async def on_drop(self, word: messages.DropGoal, _: Delivery) -> Account:
        evolution = self._book.records.find(word.number)
        if not evolution or evolution.state not in _OPEN:
            return Account(text="That goal is no longer waiting.")
        self._reject(evolution, "you cancelled it")
        return Account(text=f"Cancelled evolution {evolution.number}.")

    async def on_decide(self, word: messages.Decide, _: Delivery) -> Account:
        standing = await self._runtime.standing.refresh()
        obstacle, records = await self._foreman.obstacle(), self._book.records
        evolution = records.find(word.number)
        if (
            not evolution
            or evolution.state is not State.WAITING
            or evolution.digest != word.digest
            or evolution.parent != records.head
            or records.awaits_replay
        ):
            return Account(text=_STALE)
        if not word.approve:
            self._reject(evolution, "you rejected it")
            return Account(text=f"Rejected evolution {evolution.number}. My code is unchanged.")
        if obstacle:
            return Account(text=f"I cannot evolve here: {obstacle}.")
        if not standing.continues_background:  # till it runs, /rollback would undo the one before
            why = "I am restarting" if standing.draining else f"The level is {standing.level}"
            text = f"{why}, so I take no new code. Approve it again once /status says NORMAL."
            return Account(text=text, buttons=wording.buttons(evolution))
        evolution.mark(Step.APPROVAL, "passed")
        evolution.move(State.APPROVED, self._runtime.clock.now())
        self._book.save()
        return Account(text=f"Approved evolution {evolution.number}. /rollback undoes it.")

    async def on_list(self, word: messages.ListEvolutions, _: Delivery) -> Account:
        everything = self._book.records.evolutions
        earlier = [each for each in everything if not word.before or each.number < word.before]
        if not (page := earlier[: -_PAGE - 1 : -1]):
            return Account(text="I have not evolved yet. /evolve WHAT starts that.")
        zone = (await self._runtime.local_time()).tzinfo
        lines = [
            f"{each.at.astimezone(zone):%Y-%m-%d} {wording.summary(each)}, ${each.usd:.2f}"
            for each in page
        ]
        total = f"${sum(each.usd for each in everything):.2f} in all. /evolutions N sends a diff."
        older = Button(label="Older", action=f"{messages.OLDER}:{page[-1].number}")
        buttons = (older,) if len(earlier) > _PAGE else ()
        return Account(text="\n".join([*lines, "", total]), buttons=buttons)

    async def on_show(self, word: messages.ShowEvolution, _: Delivery) -> Account:
        if not (evolution := self._book.records.find(word.number)):
            return Account(text="I have no such evolution. /evolutions lists them.")
        text, buttons = wording.details(evolution), wording.buttons(evolution)
        return Account(
            text=text, buttons=buttons, attachment=await self._crier.attach_diff(evolution)
        )

    def _reject(self, evolution: Evolution, why: str) -> None:
        evolution.break_off(State.REJECTED, self._runtime.clock.now(), why)
        self._book.save()
