"""The one way into the public: the owner's button under the very text."""

import asyncio
from contextlib import suppress
from functools import partial

from services.gateway.commands import confirmation
from services.gateway.commands.agents import as_reply, ask
from services.gateway.commands.command import Call, Command, Reply
from services.gateway.publishing.blog import write_post
from services.gateway.publishing.places import MaybePublished, NotPublished, Send
from shared.bus import NoReply
from shared.messages import agents
from shared.messages.agents import PUBLISH, Claimed, Place
from shared.messages.base import Button

_NO_CHANNEL = (
    "I have no channel to post to. Make me an administrator of one, set METABOT_CHANNEL in .env "
    "to its @name or id, and run `make run` again."
)


async def publish(call: Call) -> Reply | str:
    try:
        task, place, token = call.argument.split(":")
        approval = agents.Approval.model_validate({"task": task, "place": place, "token": token})
    except ValueError:
        return confirmation.EXPIRED
    try:
        return await _publish(call, approval, await _way_to(approval.place, call))
    except NotPublished as why:
        again = Button(label="Try again", action=f"{PUBLISH}:{call.argument}")
        return Reply(f"Nothing was published. {why}", (again,))


async def _publish(call: Call, approval: agents.Approval, send: Send) -> Reply:
    # Used up first, and in the soul: after a crash the owner is asked, and nothing goes out twice.
    try:
        claimed = await call.ask_soul(agents.Claim(**dict(approval)), Claimed)
    except NoReply:
        raise NotPublished("I can't reach my soul just now.") from None
    if claimed.refusal:
        return as_reply(claimed.refusal)
    try:
        where = await send(claimed.title, claimed.text)
    except NotPublished:
        with suppress(NoReply):
            await call.change_soul(agents.Unclaim(**dict(approval)))
        raise
    except MaybePublished:
        return await ask(call, agents.ShowTask(task=approval.task, part=approval.place))
    with suppress(NoReply):  # the note waits on its stream
        await call.change_soul(agents.MarkPublished(**dict(approval), where=where))
    return Reply(f"Published: {where}")


async def _way_to(place: Place, call: Call) -> Send:
    if place == "blog":
        return partial(_to_the_blog, call)
    if not (name := call.desk.runtime.settings.channel):
        raise NotPublished(_NO_CHANNEL)
    if not call.desk.open_channel:
        raise NotPublished("Without TELEGRAM_BOT_TOKEN I can't post to a channel.")
    return await call.desk.open_channel(name)


async def _to_the_blog(call: Call, title: str, text: str) -> str:
    home, now = call.desk.runtime.home, await call.desk.runtime.local_time()
    try:
        return home.on_host(await asyncio.to_thread(write_post, home.blog, title, text, now))
    except OSError as error:
        raise NotPublished(
            f"I can't write to {home.on_host(home.blog)}: {error.strerror}."
        ) from None


BUTTONS = (Command(PUBLISH, publish),)
