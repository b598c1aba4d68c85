"""Turns a recording into words, at the owner's OpenAI-compatible endpoint."""

import re
from pathlib import PurePath

import aiohttp
import structlog
from pydantic import BaseModel, Field

from services.egress.allowance import Need
from services.egress.budget import Budget
from services.egress.errors import Failure, Refused
from services.egress.prices import MILLION, Rate, Tokens
from services.egress.purse import Claim, Purse
from shared.bus import Delivery
from shared.messages.media import Transcribe, Transcript, seconds_to_transcribe
from shared.proxy import proxy_for
from shared.runtime import Runtime
from shared.tickets import Ticket, TicketClosed
from shared.transit import get_file

log = structlog.get_logger()

_LONGEST_TEXT = 30_000
_HOW_TO_TURN_ON = (
    "voice is off. To turn it on, put VOICE_API_URL (an OpenAI-compatible endpoint, such as "
    "https://api.openai.com/v1) and its VOICE_API_KEY in .env, then run `make run` again"
)
_NOT_TURNED_ON = "my owner has not turned voice on. Please send it as text"
_STOPPED = "I was stopped"
_OUT_OF_REACH = "the transcription service is out of reach. Please send it again"
_BY_STATUS = {
    400: "the transcription service refused it, for its format or for METABOT_VOICE_MODEL",
    401: "the transcription service refuses VOICE_API_KEY",
    403: "the transcription service refuses VOICE_API_KEY",
    404: "VOICE_API_URL or METABOT_VOICE_MODEL is wrong; the address usually ends in /v1",
    413: "it is too large for the transcription service",
    429: "the transcription service is busy or out of credit",
}


class _Usage(BaseModel):
    seconds: float = Field(0, ge=0, le=MILLION)


class _Transcription(BaseModel):
    text: str
    usage: _Usage | None = None


class Voice:
    def __init__(self, runtime: Runtime, budget: Budget, purse: Purse) -> None:
        self._runtime, self._settings = runtime, runtime.settings
        self._budget, self._purse = budget, purse
        # In the books, a second of sound is a token.
        self._rate = Rate(self._settings.voice_usd_per_minute / 60 * MILLION, 0, 0)

    async def on_transcribe(self, order: Transcribe, _: Delivery) -> Transcript:
        tickets = self._runtime.tickets
        ticket = await tickets.get(order.ticket)
        if not ticket or (await self._runtime.standing.refresh()).is_halted:
            return Transcript(problem=_STOPPED)
        if not (url := self._settings.voice_api_url):
            return Transcript(problem=_HOW_TO_TURN_ON if ticket.person.is_owner else _NOT_TURNED_ON)
        try:
            return await tickets.while_open(ticket.id, self._paid_for(ticket, order, url))
        except TicketClosed:
            return Transcript(problem=_STOPPED)
        except Refused:
            return Transcript(problem="today's budget is spent")
        except (Failure, aiohttp.ClientError, TimeoutError) as error:
            log.warning("not_transcribed", error=type(error).__name__)
            return Transcript(problem=_OUT_OF_REACH)

    async def _paid_for(self, ticket: Ticket, order: Transcribe, url: str) -> Transcript:
        sound = Tokens(input=max(order.seconds, 1))
        claim = Claim(
            ticket, self._settings.voice_model, "voice", Need(self._rate, sound, sound, 0)
        )
        await self._budget.refresh()
        try:
            await self._purse.reserve(claim)
            claim.used = sound  # a call that is cut off may be billed all the same
            status, body = await self._post(url, order)
            log.info("transcription", status=status, seconds=order.seconds)
            if status != 200:
                claim.used = Tokens()
                return Transcript(problem=_BY_STATUS.get(status, _OUT_OF_REACH))
            heard = _Transcription.model_validate_json(body)
            # The length in a message is only its sender's word.
            claim.used = max(sound, Tokens(input=round(heard.usage.seconds) if heard.usage else 0))
        except aiohttp.ClientConnectorError:
            claim.used = Tokens()
            raise
        except ValueError:
            return Transcript(problem="what answers at VOICE_API_URL sent no transcript")
        finally:
            self._purse.settle(claim)
        text = heard.text.strip()[:_LONGEST_TEXT]
        return Transcript(text=text, problem="" if text else "I heard no words in it")

    async def _post(self, url: str, order: Transcribe) -> tuple[int, bytes]:
        sound = await get_file(self._runtime.bus.redis, order.recording)
        if sound is None:
            raise Failure(410, "the recording expired")
        # The service needs the format, and not what the person called the file.
        extension = re.sub(r"[^a-z0-9]", "", PurePath(order.recording.name).suffix.lower())
        form = aiohttp.FormData({"model": self._settings.voice_model})
        form.add_field("file", sound, filename=f"recording.{extension or 'mp3'}")
        key = self._settings.voice_api_key
        async with (
            aiohttp.ClientSession(
                headers={"authorization": f"Bearer {key.get_secret_value()}"} if key else None,
                timeout=aiohttp.ClientTimeout(seconds_to_transcribe(order.seconds)),
                proxy=proxy_for(url),
            ) as session,
            session.post(f"{url}/audio/transcriptions", data=form, allow_redirects=False) as reply,
        ):
            return reply.status, await reply.read()
