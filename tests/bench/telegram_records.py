"""What the stand-in Telegram keeps: calls, chats, messages and drafts."""

from dataclasses import dataclass, field

from tests.bench.telegram_text import Json, covered

BOT = {"id": 100000001, "is_bot": True, "first_name": "Bench", "username": "bench_bot"}


class ApiError(Exception):
    def __init__(self, status: int, description: str, **parameters: int) -> None:
        super().__init__(description)
        self.status, self.parameters = status, parameters


class InjectedFault(ApiError):
    """An error that a test asked for, so not the bot's mistake."""


def bad_request(description: str) -> ApiError:
    return ApiError(400, f"Bad Request: {description}")


def profile(user: int) -> Json:
    return {"id": user, "is_bot": False, "first_name": f"User{user}", "language_code": "en"}


@dataclass
class Call:
    at: float  # time.monotonic() on arrival
    method: str
    params: Json
    error: str | None = None
    injected: bool = False


@dataclass
class Chat:
    id: int
    kind: str = "private"
    forum: bool = False
    topics: set[int] = field(default_factory=set)

    def wire(self) -> Json:
        if self.kind == "private":
            return {"id": self.id, "type": self.kind, "first_name": f"User{self.id}"}
        group = {"id": self.id, "type": self.kind, "title": f"Group{-self.id}"}
        return group | ({"is_forum": True} if self.forum else {})


@dataclass(frozen=True)
class Document:
    name: str | None
    data: bytes


@dataclass
class Message:
    id: int
    chat: Chat = field(repr=False)
    sender: Json = field(repr=False)
    date: int = field(repr=False)
    text: str = ""
    entities: list[Json] = field(default_factory=list)
    keyboard: list[list[Json]] = field(default_factory=list)
    thread_id: int | None = None
    reply_to: int | None = None
    link_preview: bool = True
    document: Document | None = None
    extras: Json = field(default_factory=dict, repr=False)  # further Bot API fields

    @property
    def from_bot(self) -> bool:
        return self.sender == BOT

    @property
    def buttons(self) -> dict[str, str]:
        """Callback data by label."""
        every = (button for row in self.keyboard for button in row)
        return {b["text"]: b["callback_data"] for b in every if "callback_data" in b}

    def styled(self, kind: str) -> list[str]:
        """The pieces of text under entities of one type, such as `bold`."""
        return [covered(self.text, entity) for entity in self.entities if entity["type"] == kind]

    def wire(self) -> Json:
        media = self.extras.keys() & {"photo", "document", "voice", "audio", "video", "animation"}
        optional = {
            "caption" if media else "text": self.text,
            "caption_entities" if media else "entities": [
                entity for entity in self.entities if entity["type"] != "rich"
            ],
            "reply_markup": self.keyboard and {"inline_keyboard": self.keyboard},
            "message_thread_id": self.thread_id,
            "is_topic_message": self.thread_id in self.chat.topics,
        }
        return {
            "message_id": self.id,
            "date": self.date,
            "chat": self.chat.wire(),
            "from": self.sender,
            **{key: value for key, value in optional.items() if value},
            **self.extras,
        }


@dataclass(frozen=True)
class Draft:
    text: str
    draft_id: int
    can_stop: bool
    thread_id: int | None


@dataclass(frozen=True)
class Shown:
    """Text that appeared on the user's screen. A draft has no message id."""

    at: float
    text: str
    message_id: int | None


@dataclass(frozen=True)
class CallbackAnswer:
    user: int
    data: str
    text: str
    show_alert: bool
