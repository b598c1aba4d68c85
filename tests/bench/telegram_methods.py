"""The Bot API's methods, and the chats that they act on."""

import itertools
import re
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from tests.bench.telegram_records import (
    BOT,
    CallbackAnswer,
    Chat,
    Document,
    Draft,
    Message,
    Shown,
    bad_request,
)
from tests.bench.telegram_text import Json, Parsed, parse, parse_rich

TEXT_LIMIT, CAPTION_LIMIT, RICH_LIMIT, CALLBACK_LIMIT = 4096, 1024, 32768, 64

_ACKNOWLEDGED = (
    "setChatMenuButton", "setMyDescription", "setMyName", "setMyShortDescription",
    "pinChatMessage", "unpinChatMessage", "leaveChat",
)  # fmt: skip
_ACTIONS = {
    "typing", "choose_sticker", "find_location", "record_video", "record_video_note",
    "record_voice", "upload_document", "upload_photo", "upload_video", "upload_video_note",
    "upload_voice",
}  # fmt: skip


class BotMethods:
    def __init__(self, now: Callable[[], datetime]) -> None:
        self.chats: dict[int, dict[int, Message]] = {}  # the messages that exist now
        self.shown: defaultdict[int, list[Shown]] = defaultdict(list)
        self.files: dict[str, bytes] = {}
        self.menus: dict[str, list[Json]] = {}  # by scope: "default", "chat:7", "default/zh"
        self.callback_answers: list[CallbackAnswer] = []
        self.usernames: dict[str, int] = {}
        self._now = now
        self._ids = itertools.count(1)
        self._known_chats: dict[int, Chat] = {}
        self._drafts: defaultdict[int, list[Draft]] = defaultdict(list)
        self._open_queries: dict[str, tuple[int, str]] = {}
        self._methods: dict[str, Callable[[Json], Any]] = {
            **dict.fromkeys(_ACKNOWLEDGED, lambda _: True),
            **{
                f"send{kind.title()}": partial(self._send_file, kind)
                for kind in ("photo", "document", "voice", "audio", "video")
            },
            "getMe": lambda _: BOT,
            "getChat": self._get_chat,
            "getFile": self._get_file,
            "getMyCommands": lambda p: self.menus.get(_scope(p), []),
            "setMyCommands": self._set_commands,
            "deleteMyCommands": self._delete_commands,
            "sendMessage": self._send_text,
            "sendRichMessage": self._send_text,
            "sendMessageDraft": self._draft,
            "sendRichMessageDraft": self._draft,
            "sendChatAction": self._chat_action,
            "editMessageText": lambda p: self._edit(p, _content(p)),
            "editMessageReplyMarkup": lambda p: self._edit(p, None),
            "deleteMessage": self._delete,
            "deleteMessages": self._delete_many,
            "setMessageReaction": lambda p: bool(self._find(p, "react")),
            "answerCallbackQuery": self._answer_callback,
        }

    @property
    def commands(self) -> list[Json]:
        """The menu of the default scope."""
        return self.menus.get("default", [])

    def upload(self, data: bytes, **fields: Any) -> Json:
        """Store a file, e.g. `say(user, "caption", document=upload(b"..."))`."""
        file_id = f"file{next(self._ids)}"
        self.files[file_id] = data
        return self._file(file_id) | {"width": 1, "height": 1, "duration": 1} | fields

    def _open(self, chat: Chat) -> Chat:
        self.chats.setdefault(chat.id, {})
        return self._known_chats.setdefault(chat.id, chat)

    def _post(self, chat: Chat, sender: Json, content: Parsed, **details: Any) -> Message:
        number, date = next(self._ids), int(self._now().timestamp())
        message = Message(number, chat, sender, date, content.text, content.entities, **details)
        self.chats[chat.id][number] = message
        return message

    def _get_chat(self, p: Json) -> Json:
        gifts = ("unlimited_gifts", "limited_gifts", "unique_gifts", "gifts_from_channels")
        return self._chat(p).wire() | {
            "accent_color_id": 0,
            "max_reaction_count": 11,
            "accepted_gift_types": dict.fromkeys((*gifts, "premium_subscription"), False),
        }

    def _set_commands(self, p: Json) -> bool:
        if "chat_id" in p.get("scope", {}):
            self._chat(p["scope"])
        if len(p["commands"]) > 100:
            raise bad_request("BOT_COMMANDS_TOO_MUCH")
        for command in p["commands"]:
            named = re.fullmatch(r"/?[a-z0-9_]{1,32}", command["command"])
            if not named or not 0 < len(command["description"]) <= 256:
                raise bad_request("BOT_COMMAND_INVALID")
        self.menus[_scope(p)] = p["commands"]
        return True

    def _delete_commands(self, p: Json) -> bool:
        self.menus.pop(_scope(p), None)
        return True

    def _send_text(self, p: Json) -> Json:
        return self._send(p, _content(p))

    def _send(self, p: Json, content: Parsed, **details: Any) -> Json:
        chat, reply = self._chat(p), p.get("reply_parameters") or {}
        replied_id = reply.get("message_id") or p.get("reply_to_message_id")
        replied = self.chats[chat.id].get(int(replied_id or 0))
        if replied_id and not replied and not flag(p | reply, "allow_sending_without_reply"):
            raise bad_request("message to be replied not found")
        message = self._post(
            chat,
            BOT,
            content,
            keyboard=_keyboard(p),
            thread_id=_topic(chat, p),
            reply_to=replied.id if replied else None,
            link_preview=_link_preview(p),
            **details,
        )
        return self._show(message)

    def _send_file(self, kind: str, p: Json) -> Json:
        source = p[kind]
        if isinstance(source, str) and source.startswith("attach://"):
            source = p[source.removeprefix("attach://")]
        if isinstance(source, str):
            source = Document(None, self.files[self._file(source)["file_id"]])
        if not source.data:
            raise bad_request("file must be non-empty")
        file = self.upload(source.data, file_name=source.name)
        caption = p.get("caption", ""), p.get("parse_mode"), p.get("caption_entities")
        extras = {kind: [file] if kind == "photo" else file}
        return self._send(p, parse(*caption, CAPTION_LIMIT), document=source, extras=extras)

    def _draft(self, p: Json) -> bool:
        chat, text = self._chat(p), _content(p, may_be_empty=True).text
        if chat.kind != "private":
            raise bad_request("TEXTDRAFT_PEER_INVALID")
        if not int(p["draft_id"]):
            raise bad_request("draft_id must be non-zero")
        draft = Draft(text, int(p["draft_id"]), flag(p, "can_stop"), _topic(chat, p))
        self._drafts[chat.id].append(draft)
        self.shown[chat.id].append(Shown(time.monotonic(), text, None))
        return True

    def _edit(self, p: Json, content: Parsed | None) -> Json:
        message = self._find(p, "edit")
        if not message.from_bot:
            raise bad_request("message can't be edited")
        current, keyboard = Parsed(message.text, message.entities), _keyboard(p)
        if (content or current, keyboard) == (current, message.keyboard):
            raise bad_request(
                "message is not modified: specified new message content and reply markup are "
                "exactly the same as a current content and reply markup of the message"
            )
        message.keyboard = keyboard
        if content:
            message.text, message.entities = content.text, content.entities
            message.link_preview = _link_preview(p)
        return self._show(message) | {"edit_date": int(self._now().timestamp())}

    def _delete(self, p: Json) -> bool:
        message = self._find(p, "delete")
        del self.chats[message.chat.id][message.id]
        return True

    def _delete_many(self, p: Json) -> bool:
        for message_id in p["message_ids"]:
            self.chats[self._chat(p).id].pop(message_id, None)
        return True

    def _chat_action(self, p: Json) -> bool:
        _topic(self._chat(p), p)
        if p["action"] not in _ACTIONS:
            raise bad_request("wrong parameter action in request")
        return True

    def _answer_callback(self, p: Json) -> bool:
        query, text = str(p["callback_query_id"]), p.get("text", "")
        if query not in self._open_queries:
            raise bad_request(
                "query is too old and response timeout expired or query ID is invalid"
            )
        if len(text) > 200:
            raise bad_request("MESSAGE_TOO_LONG")
        user, data = self._open_queries.pop(query)
        self.callback_answers.append(CallbackAnswer(user, data, text, flag(p, "show_alert")))
        return True

    def _get_file(self, p: Json) -> Json:
        file = self._file(p["file_id"])
        if file["file_size"] > 20 * 2**20:
            raise bad_request("file is too big")
        return file | {"file_path": f"files/{p['file_id']}"}

    def _file(self, file_id: str) -> Json:
        if file_id not in self.files:
            raise bad_request("wrong file identifier/HTTP URL specified")
        size = len(self.files[file_id])
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": size}

    def _chat(self, p: Json) -> Chat:
        given = str(p["chat_id"])
        chat = self.usernames.get(given, 0) if given.startswith("@") else int(given)
        if chat not in self._known_chats:  # a bot cannot write first
            raise bad_request("chat not found")
        return self._known_chats[chat]

    def _find(self, p: Json, verb: str) -> Message:
        if message := self.chats[self._chat(p).id].get(int(p["message_id"])):
            return message
        raise bad_request(f"message to {verb} not found")

    def _show(self, message: Message) -> Json:
        self.shown[message.chat.id].append(Shown(time.monotonic(), message.text, message.id))
        return message.wire()


def flag(p: Json, name: str) -> bool:
    """A boolean parameter, which a form carries as text."""
    return str(p.get(name)).lower() in ("true", "1")


def _content(p: Json, may_be_empty: bool = False) -> Parsed:
    if "rich_message" in p:
        content = parse_rich(p["rich_message"], RICH_LIMIT)
    else:
        content = parse(str(p.get("text", "")), p.get("parse_mode"), p.get("entities"), TEXT_LIMIT)
    if not content.text and not may_be_empty:
        raise bad_request("message text is empty")
    return content


def _keyboard(p: Json) -> list[list[Json]]:
    rows = (p.get("reply_markup") or {}).get("inline_keyboard") or []
    for button in itertools.chain.from_iterable(rows):
        if len(button.get("callback_data", "").encode()) > CALLBACK_LIMIT:
            raise bad_request("BUTTON_DATA_INVALID")
    return rows


def _topic(chat: Chat, p: Json) -> int | None:
    thread = int(p.get("message_thread_id", 0))
    if thread and thread not in chat.topics:
        raise bad_request("message thread not found")
    return thread or None


def _link_preview(p: Json) -> bool:
    options = p.get("link_preview_options") or {}
    return not (flag(options, "is_disabled") or flag(p, "disable_web_page_preview"))


def _scope(p: Json) -> str:
    scope = p.get("scope") or {"type": "default"}
    name = ":".join(str(scope[key]) for key in ("type", "chat_id", "user_id") if key in scope)
    return f"{name}/{p['language_code']}" if p.get("language_code") else name
