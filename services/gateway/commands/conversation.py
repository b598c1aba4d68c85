"""Commands about the conversation itself."""

from services.gateway.commands.command import Call
from shared.profile import read_character


async def start(call: Call) -> str:
    character = await read_character(call.desk.runtime.bus.redis)
    name = f" I'm {character.name}." if character and character.name else ""
    return f"Hello.{name} Write to me as you would to a friend, or see /help."


async def new(call: Call) -> None:
    await call.desk.turns.start_thread(call.chat, call.person, call.delivery)


async def stop(call: Call) -> None:
    await call.desk.turns.stop(call.chat, call.person, call.delivery)


async def think(call: Call) -> str | None:
    if not call.argument or not call.said:
        return "Put the question after it: /think why is the sky blue?"
    await call.desk.turns.hear(call.chat, call.person, call.said, call.delivery)
    return None
