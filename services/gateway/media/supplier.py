"""Answers a worker that asks for its turn's files."""

import asyncio
from collections.abc import Mapping

from services.gateway.media.downloads import Downloads
from services.gateway.media.lingering import last_seen
from services.gateway.turns.conversation import replace_text
from services.gateway.turns.conversations import Conversations
from shared.bus import Delivery, NoReply
from shared.messages.base import Said, SentFile
from shared.messages.media import (
    Download,
    Files,
    GetFiles,
    Transcribe,
    Transcript,
    seconds_to_transcribe,
)
from shared.runtime import Runtime
from shared.streams import TRANSCRIPTIONS
from shared.tickets import Ticket, TicketClosed

_NOT_HEARD = "[A recording that could not be transcribed]"


class Supplier:
    def __init__(
        self, runtime: Runtime, conversations: Conversations, downloads: Downloads
    ) -> None:
        self._runtime, self._conversations, self._downloads = runtime, conversations, downloads

    async def on_get_files(self, request: GetFiles, _: Delivery) -> Files:
        tickets = self._runtime.tickets
        try:
            ticket = await tickets.get(request.ticket)
            return await tickets.while_open(ticket.id, self._supply(ticket)) if ticket else Files()
        except TicketClosed:
            return Files()

    async def _supply(self, ticket: Ticket) -> Files:
        conversation = await self._conversations.get(ticket.chat)
        running = conversation.answering
        if not running or running.ticket.id != ticket.id:
            return Files()
        files = list(dict.fromkeys(file for said in running.said for file in said.files))
        note = ""
        if conversation.looks_back(self._runtime.clock.now()):
            seen = await last_seen(self._runtime.bus.redis, ticket.chat)
            files, note = [*files, *seen.files], seen.note
        downloads = await self._downloads.of(ticket, files)
        recordings = [each for each in downloads if each.file.is_recording]
        transcripts = await asyncio.gather(*(self._transcribe(ticket, r) for r in recordings))
        heard = {each.file: text for each, text in zip(recordings, transcripts, strict=True)}
        said = tuple(_with_transcripts(each, heard) for each in running.said)
        problems = dict.fromkeys(each.problem for each in transcripts if each.problem)
        remarks = tuple(f"I couldn't listen to that: {problem}." for problem in problems)
        if heard:
            is_mute = not any(each.text for each in transcripts) and _only_recordings(running.said)
            await self._put_in_words(ticket, said, " ".join(remarks) if is_mute else "")
        others = tuple(each for each in downloads if not each.file.is_recording)
        return Files(said=said, downloads=others, remarks=remarks, earlier_note=note)

    async def _transcribe(self, ticket: Ticket, download: Download) -> Transcript:
        if not download.attachment:
            return Transcript(problem=download.problem)
        seconds = download.file.seconds
        order = Transcribe(ticket=ticket.id, recording=download.attachment, seconds=seconds)
        patience = seconds_to_transcribe(seconds) + self._runtime.bus.patience.reply
        try:
            return await self._runtime.bus.ask(TRANSCRIPTIONS, order, Transcript, patience)
        except NoReply:
            return Transcript(problem="a part of me isn't answering. Please send it again")

    async def _put_in_words(self, ticket: Ticket, said: tuple[Said, ...], failure: str) -> None:
        """So they are remembered, and paid for once. With `failure`, nothing is left to answer."""
        async with self._conversations.step(ticket.chat) as step:
            running = step.conversation.answering
            if running and running.ticket.id == ticket.id:
                for each in said:
                    replace_text(running.said, each)
                if failure:
                    step.end_turn(running, "failed", remark=failure)


def _only_recordings(messages: list[Said]) -> bool:
    return all(
        said.files and not said.own and all(file.is_recording for file in said.files)
        for said in messages
    )


def _with_transcripts(said: Said, heard: Mapping[SentFile, Transcript]) -> Said:
    text, own = said.text, said.own
    for file in filter(heard.__contains__, said.files):
        words = " ".join(heard[file].text.split())
        # A voice note that is neither quoted nor forwarded is the person speaking.
        is_own = file.kind == "voice" and text.partition(file.label)[0][-1:] in ("", "\n")
        if words and is_own:
            own = f"{words} {own or ''}".strip()
        spoken = words if is_own else f"{file.label[:-1]}, transcribed] {words}"
        text = text.replace(file.label, spoken if words else _NOT_HEARD, 1)
    files = tuple(file for file in said.files if file not in heard)
    forwarded = said.forwarded or any(file.kind == "audio" for file in said.files)
    return said.model_copy(
        update={"text": text, "own": own, "files": files, "forwarded": forwarded}
    )
