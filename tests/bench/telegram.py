"""A stand-in Telegram as its users meet it: what they do, and what they see."""

import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from tests.bench.telegram_records import BOT, Chat, Document, Draft, Message, profile
from tests.bench.telegram_text import Json, Parsed, utf16_length
from tests.bench.telegram_transport import TOKEN, Transport

if TYPE_CHECKING:
    from shared.clock import Clock

__all__ = ["BOT", "TOKEN", "Telegram"]

_DETECTED = re.compile(r"(?<!\S)(?:(?P<bot_command>/\w+(?:@\w+)?)|(?P<mention>@\w+))", re.A)
_FIRST_GROUP = -1001000000001


class Telegram(Transport):
    """Serve `app`. A private chat's id is its user's id."""

    def __init__(self, clock: "Clock | None" = None) -> None:
        super().__init__(clock.now if clock else lambda: datetime.now(UTC))

    def group(self, kind: str = "supergroup", forum: bool = False) -> int:
        """Make a group that the bot is in. It sees every message there."""
        return self._open(Chat(_FIRST_GROUP - next(self._ids), kind, forum)).id

    def channel(self, name: str) -> int:
        """Make a public channel, such as `@news`, in which the bot may post."""
        self.usernames[name] = self.group("channel")
        return self.usernames[name]

    def topic(self, chat: int) -> int:
        """Make a topic in a forum or a private chat, and return its thread id."""
        place, thread = self._enter(chat), next(self._ids)
        assert place.forum or place.kind == "private", "only forums and private chats have topics"
        place.topics.add(thread)
        return thread

    def say(
        self,
        user: int,
        text: str = "",
        *,
        chat: int | None = None,
        thread: int | None = None,
        reply_to: int | None = None,
        **fields: Any,
    ) -> int:
        """Send a message and return its id. `fields` are the Bot API's, such as `photo`."""
        place = self._enter(chat or user)
        if reply_to:
            replied = self.chats[place.id][reply_to]
            fields["reply_to_message"] = replied.wire()
            if place.kind == "supergroup":  # a plain reply has a thread id too, but is no topic
                thread = thread or replied.thread_id or replied.id
        message = self._post(
            place, profile(user), _typed(text), thread_id=thread, reply_to=reply_to, extras=fields
        )
        self.push("message", message.wire())
        return message.id

    def edit(self, user: int, message_id: int, text: str, chat: int | None = None) -> None:
        message = self.chats[chat or user][message_id]
        message.text, message.entities = text, _typed(text).entities
        self.push("edited_message", message.wire() | {"edit_date": int(self._now().timestamp())})

    def react(self, user: int, message_id: int, *emoji: str, chat: int | None = None) -> None:
        """Set the user's reactions to a message; none takes them back."""
        body = {
            "chat": self.chats[chat or user][message_id].chat.wire(),
            "message_id": message_id,
            "user": profile(user),
            "date": int(self._now().timestamp()),
            "old_reaction": [],
            "new_reaction": [{"type": "emoji", "emoji": each} for each in emoji],
        }
        self.push("message_reaction", body)

    def press(self, user: int, message_id: int, data: str, chat: int | None = None) -> None:
        """Send callback data from under a message, whether or not such a button is there."""
        query, message = str(next(self._ids)), self.chats[chat or user][message_id]
        self._open_queries[query] = user, data
        body = {"id": query, "from": profile(user), "chat_instance": str(message.chat.id)}
        self.push("callback_query", body | {"data": data, "message": message.wire()})

    def tap(self, user: int, label_substring: str, chat: int | None = None) -> None:
        """Press the newest button with these words on it."""
        buttons = self.buttons(chat or user)
        matches = [button for label, button in buttons.items() if label_substring in label]
        assert matches, f"no button says {label_substring!r}; there are {list(buttons)}"
        message_id, data = max(matches, key=lambda button: button[0])
        self.press(user, message_id, data, chat)

    def stop_generation(self, user: int, draft_id: int | None = None) -> None:
        """Press the stop button of the newest draft, or of the given one."""
        drafts = [d for d in self.drafts(user) if d.can_stop and draft_id in (None, d.draft_id)]
        assert drafts, "no draft has offered a stop button"
        body: Json = {"chat": self._enter(user).wire(), "draft_id": drafts[-1].draft_id}
        if drafts[-1].thread_id:
            body["message_thread_id"] = drafts[-1].thread_id
        self.push("stopped_message_generation", body)

    def messages(self, chat: int) -> list[Message]:
        """The bot's messages as they stand, oldest first."""
        return [message for message in self.chats.get(chat, {}).values() if message.from_bot]

    def texts(self, chat: int) -> list[str]:
        return [message.text for message in self.messages(chat)]

    def drafts(self, chat: int) -> list[Draft]:
        """Every draft that was ever shown, oldest first."""
        return list(self._drafts[chat])

    def documents(self, chat: int) -> list[Document]:
        return [message.document for message in self.messages(chat) if message.document]

    def buttons(self, chat: int) -> dict[str, tuple[int, str]]:
        """Message id and callback data by label. Of two alike, the newer counts."""
        return {
            label: (message.id, data)
            for message in self.messages(chat)
            for label, data in message.buttons.items()
        }

    def _enter(self, chat: int) -> Chat:
        return self._open(Chat(chat, "private" if chat > 0 else "supergroup"))


def _typed(text: str) -> Parsed:
    """A user's text, with the entities that Telegram finds in it."""
    entities = [
        {
            "type": match.lastgroup,
            "offset": utf16_length(text[: match.start()]),
            "length": len(match[0]),
        }
        for match in _DETECTED.finditer(text)
    ]
    return Parsed(text, entities)
