"""Files travel between services as Redis keys that expire."""

import io
import secrets
from collections.abc import Mapping
from datetime import timedelta
from zipfile import ZIP_DEFLATED, ZipFile

from redis.asyncio import Redis

from shared.messages.base import Attachment

MOST_BYTES = 45 * 2**20  # Telegram takes 50 MB from a bot
_KEPT_FOR = timedelta(minutes=30)


def files_of(service: str) -> str:
    """The pattern of the keys that `service` may write."""
    return f"file:{service}:*"


def is_from(service: str, file: Attachment) -> bool:
    return file.key.startswith(files_of(service).removesuffix("*"))


async def put_file(redis: Redis, service: str, name: str, content: bytes) -> Attachment:
    if len(content) > MOST_BYTES:
        raise ValueError("the file is too large to send")
    key = files_of(service).replace("*", secrets.token_hex(8))
    await redis.set(key, content, ex=_KEPT_FOR)
    return Attachment(name=name, key=key)


async def get_file(redis: Redis, attachment: Attachment) -> bytes | None:
    content = await redis.get(attachment.key) if attachment.key.startswith("file:") else None
    return content if isinstance(content, bytes) else None


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Many files as one, by their relative paths."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
