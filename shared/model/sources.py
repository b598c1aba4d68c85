"""The web pages behind a reply, as the model's server reports them and not as the model says."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote

from shared.model.reply import Json

_UNCITED_SHOWN, _MOST = 3, 12
_ACTIVITIES = {"web_search": "searching", "web_fetch": "reading a page"}


def web_activity(block: Json) -> str:
    return _ACTIVITIES.get(block["name"], "") if block["type"] == "server_tool_use" else ""


def sources(blocks: Iterable[Json]) -> list[str]:
    """What was cited or fetched; failing that, the first results. None can pass for markup."""
    blocks = list(blocks)
    used = [url for block in blocks for url in _used_in(block)]
    found = [
        result["url"]
        for block in blocks
        if block["type"] == "web_search_tool_result" and isinstance(block["content"], list)
        for result in block["content"]
    ]
    urls = (url for url in used or found[:_UNCITED_SHOWN] if url.startswith(("https:", "http:")))
    return list(dict.fromkeys(quote(url, safe=":/?#@!$&+,;=%~") for url in urls))[:_MOST]


def _used_in(block: Json) -> Iterator[str]:
    yield from (each["url"] for each in block.get("citations") or () if "url" in each)
    if block["type"] == "web_fetch_tool_result" and "url" in block["content"]:
        yield block["content"]["url"]
