"""Tells the owner things, each once."""

from datetime import timedelta

from services.gateway.access import Access
from services.gateway.halts import GUARDIAN_IS_SILENT
from shared.bus import Delivery, Transaction
from shared.messages.base import OWNER, Exchange, Notice, Person
from shared.messages.chat import Outgoing
from shared.runtime import Runtime
from shared.streams import GATEWAY_NOTICES, OUTBOX
from shared.tickets import new_id

_REMEMBERED = timedelta(days=7)


def mark_told(notice: Notice, transaction: Transaction) -> None:
    transaction.redis.set(_key(notice), "told", ex=_REMEMBERED)


def _key(notice: Notice) -> str:
    return f"gateway:told:{notice.id}"


class Notices:
    def __init__(self, runtime: Runtime, access: Access) -> None:
        self._runtime, self._access = runtime, access

    async def on_notice(self, notice: Notice, delivery: Delivery) -> None:
        if await self._runtime.bus.redis.get(_key(notice)):
            return
        chat = await self._access.owners_chat()
        now, owner = self._runtime.clock.now(), Person(id=OWNER)
        words = notice.remembered_as or notice.text
        record = Exchange(id=new_id(), at=now, person=owner, chat=chat, said=(), reply=words)
        message = Outgoing(
            chat=chat,
            text=notice.text,
            markdown=notice.markdown,
            buttons=notice.buttons,
            attachment=notice.attachment,
            board=notice.board,
            record=None if notice.board else record,
            silent=self._runtime.standing.current.quiet,
        )
        async with delivery.transaction() as transaction:
            mark_told(notice, transaction)
            transaction.publish(OUTBOX, message)

    async def mind_guardian(self) -> None:
        """Guardian reports the others' silence; its own is for gateway to report."""
        if self._runtime.standing.guardian_is_silent:
            once_a_day = f"guardian:{self._runtime.clock.now().date()}"
            notice = Notice(id=once_a_day, text=GUARDIAN_IS_SILENT)
            await self._runtime.bus.publish(GATEWAY_NOTICES, notice)
