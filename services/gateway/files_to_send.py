"""Sends a file from a ticket's workspace to that ticket's chat."""

import shlex
from datetime import timedelta

from shared.bus import Delivery, NoReply, Transaction
from shared.messages.chat import Outgoing, Shown
from shared.messages.plugins import Told
from shared.messages.workspace import FILE_WAIT, Fetched, FetchFile, SendFile, has_workspace
from shared.runtime import Runtime
from shared.streams import OUTBOX, SCREEN, WORKSPACE_COMMANDS
from shared.tickets import NOT_GRANTED, Ticket

MOST_IN_A_TURN = 10
_REMEMBERED = timedelta(hours=37)  # for as long as a message may wait to be tried again
_CLOSED = Told(text="This turn is over.", failed=True)


class FilesToSend:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._bus = runtime, runtime.bus

    async def on_send(self, order: SendFile, _: Delivery) -> Told:
        ticket = await self._runtime.tickets.get(order.ticket)
        if ticket is None or not has_workspace(ticket):
            return _CLOSED
        if not ticket.allows("send_file"):
            return Told(text=NOT_GRANTED, failed=True)
        in_terminal = ticket.chat.is_terminal
        done = Told(text="The person was told where it is." if in_terminal else "Sent.")
        key = f"gateway:files_sent:{ticket.chat.key}:{ticket.occasion or ticket.id}"
        stored = await self._bus.redis.get(key)
        sent = stored.decode().split() if isinstance(stored, bytes) else []
        if (call := order.id.encode().hex()) in sent:
            return done
        if len(sent) >= MOST_IN_A_TURN:
            return Told(text="That is enough files for one turn. Zip the rest.", failed=True)
        fetch = FetchFile(scope=ticket.scope, path=order.path, only_locate=in_terminal)
        try:
            fetched = await self._bus.ask(WORKSPACE_COMMANDS, fetch, Fetched, FILE_WAIT)
        except NoReply:
            return Told(text="The workspace is not answering.", failed=True)
        if fetched.refusal:
            return Told(text=fetched.refusal, failed=True)
        if await self._runtime.tickets.get(order.ticket) is None:
            if fetched.file:
                await self._bus.redis.delete(fetched.file.key)
            return _CLOSED
        async with self._bus.transaction() as transaction:
            transaction.redis.set(key, " ".join([*sent, call]), ex=_REMEMBERED)
            self._send(fetched, ticket, transaction)
        return done

    def _send(self, fetched: Fetched, ticket: Ticket, transaction: Transaction) -> None:
        if fetched.file:
            silent = ticket.background and self._runtime.standing.current.quiet
            transaction.publish(
                OUTBOX, Outgoing(chat=ticket.chat, text="", attachment=fetched.file, silent=silent)
            )
        elif self._runtime.settings.contained:
            copy = shlex.join(["docker", "compose", "cp", f"sandbox:{fetched.location}", "."])
            transaction.publish(SCREEN, Shown(text=f"To get the file: {copy}"))
        else:
            transaction.publish(SCREEN, Shown(text=f"The file is at {fetched.location}"))
