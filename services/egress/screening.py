"""Which requests may leave, and how large their prompts are."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json, to_json

from services.egress.errors import Refused
from services.egress.prices import MILLION, Tokens
from shared.messages.spend import Refusal
from shared.tokens import ASCII_PER_TOKEN, estimate_tokens
from shared.web import FETCHES, PAGE_TOKENS, SEARCHES

Json = dict[str, Any]

# Whatever changes the price or makes the API reach elsewhere is absent from these lists.
_FIELDS = {
    "cache_control", "max_tokens", "messages", "metadata", "model", "output_config",
    "stop_sequences", "stream", "system", "thinking", "tool_choice", "tools",
}  # fmt: skip
_TOOL_FIELDS = {
    "cache_control", "description", "eager_input_streaming", "input_examples", "input_schema",
    "name", "strict", "type",
}  # fmt: skip
_OUTPUT_FIELDS = ("effort", "format")
_MESSAGE_FIELDS = ("role", "content")
_BLOCKS = {
    "document", "image", "redacted_thinking", "server_tool_use", "text", "thinking", "tool_result",
    "tool_use", "web_fetch_result", "web_fetch_tool_result", "web_fetch_tool_result_error",
    "web_search_result", "web_search_tool_result", "web_search_tool_result_error",
}  # fmt: skip
_SOURCES = ("base64", "text", "content")
_BETAS = ("thinking-binding-controls-2026-08-01",)

_IMAGE_TOKENS = 4800
_WEB_TOKENS = (SEARCHES + FETCHES) * PAGE_TOKENS
_PDF_CHARACTERS_PER_TOKEN = 100  # of base64: a page of text is some 200 kB and 2,000 tokens
_HIDDEN_TOKENS = 1000  # the API's own instructions for tools and output formats


@dataclass(frozen=True)
class Request:
    body: Json
    model: str
    max_tokens: int
    likely_prompt: Tokens  # with a cold cache
    largest_prompt: Tokens

    def encode(self, max_tokens: int) -> bytes:
        """From what was checked, so that no other parser can read the bytes differently."""
        return to_json(self.body | {"max_tokens": max_tokens})


def screen(
    raw: bytes, models: Collection[str], server_tools: Callable[[str], Sequence[Json]]
) -> Request:
    """`server_tools` gives the definitions that this ticket may use with a model."""
    try:
        parsed = from_json(raw, allow_inf_nan=False)
    except ValueError:
        raise _not_allowed("a body that is not JSON") from None
    body = _object(parsed, _FIELDS)
    model, max_tokens = body.get("model"), body.get("max_tokens")
    if not isinstance(model, str) or model not in models:
        raise _not_allowed("a model that is not one of the three in the settings")
    if type(max_tokens) is not int or not 0 < max_tokens <= MILLION:
        raise _not_allowed("this max_tokens")
    _object(body.get("output_config") or {}, _OUTPUT_FIELDS)
    tools, allowed = _list(body.get("tools")), server_tools(model)
    for tool in (tool for tool in tools if tool not in allowed):
        _one_of(_object(tool, _TOOL_FIELDS).get("type") or "custom", ("custom",), "tool type")
    contents = [_object(m, _MESSAGE_FIELDS).get("content") for m in _list(body.get("messages"))]
    media = [each for content in (body.get("system"), *contents) for each in _media(content)]
    likely, largest = _prompt_sizes(body, media)
    if any(tool in allowed for tool in tools):
        largest = largest._replace(input=largest.input + _WEB_TOKENS, searches=SEARCHES)
    return Request(body, model, max_tokens, likely, largest)


def known_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers to pass on. A beta can change the price, so an unknown one is refused."""
    for beta in headers.get("anthropic-beta", "").replace(",", " ").split():
        _one_of(beta, _BETAS, "beta")
    names = ("anthropic-version", "anthropic-beta")
    return {name: headers[name] for name in names if name in headers}


def _media(content: Any) -> Iterator[tuple[str, int]]:
    """Checks every block, and yields the type and encoded length of each image and PDF."""
    content = [content] if isinstance(content, dict) else content  # as in a fetched page
    for block in [] if isinstance(content, str) else _list(content):
        _one_of(_type(block), _BLOCKS, "block type")
        yield from _media(block.get("content"))
        if "source" in block:
            source = block["source"]
            _one_of(_type(source), _SOURCES, "source type")
            yield from _media(source.get("content"))
            if source["type"] == "base64" and isinstance(data := source.get("data"), str):
                yield block["type"], len(data)


def _prompt_sizes(body: Json, media: list[tuple[str, int]]) -> tuple[Tokens, Tokens]:
    encoded, media_length = to_json(body), sum(length for _, length in media)
    likely = estimate_tokens(encoded.decode()) - int(media_length / ASCII_PER_TOKEN)
    largest = len(encoded) - media_length + _HIDDEN_TOKENS  # no token is shorter than a byte
    for kind, length in media:
        is_image = kind == "image"
        likely += _IMAGE_TOKENS if is_image else length // _PDF_CHARACTERS_PER_TOKEN
        largest += _IMAGE_TOKENS if is_image else MILLION  # a small PDF can fill the context
    if b'"ttl":"1h"' in encoded:
        return Tokens(cache_write_1h=likely), Tokens(cache_write_1h=largest)
    if b'"cache_control":{' in encoded:
        return Tokens(cache_write_5m=likely), Tokens(cache_write_5m=largest)
    return Tokens(input=likely), Tokens(input=largest)


def _object(value: Any, fields: Collection[str]) -> Json:
    if not isinstance(value, dict):
        raise _not_allowed("anything else where an object belongs")
    for name in value:
        _one_of(name, fields, "field")
    return value


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list | None):
        raise _not_allowed("anything else where a list belongs")
    return value or []


def _type(value: Any) -> Any:
    return value.get("type") if isinstance(value, dict) else None


def _one_of(value: Any, known: Collection[str], what: str) -> None:
    if not isinstance(value, str) or value not in known:
        raise _not_allowed(f"the {what} {value!r:.40}")


def _not_allowed(what: str) -> Refused:
    return Refused(Refusal.NOT_ALLOWED, f"egress does not pass {what}")
