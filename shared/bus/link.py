"""A connection to Redis that counts when it breaks, since a reply may have been lost with it."""

from typing import Any, ClassVar

from redis.asyncio import Connection


class Link(Connection):
    breaks: ClassVar[int] = 0  # of all this process's connections

    async def disconnect(self, *arguments: Any, **options: Any) -> None:
        Link.breaks += 1
        await super().disconnect(*arguments, **options)
