"""The request shapes that the Messages API refuses."""

import itertools
import re
from typing import Any

Json = dict[str, Any]
MAX_BREAKPOINTS = 4

_FIELDS = {
    "cache_control", "container", "diagnostics", "inference_geo", "max_tokens", "messages",
    "metadata", "model", "output_config", "service_tier", "speed", "stop_sequences", "stream",
    "system", "thinking", "tool_choice", "tools",
}  # fmt: skip
_TEXT_FIELDS = {"type", "text", "cache_control", "citations"}
_EFFORTS = (None, "low", "medium", "high", "xhigh", "max")
_UNSUPPORTED_KEYWORDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "nullable"}


class InvalidRequest(ValueError):
    pass


def blocks(content: str | list[Json] | None) -> list[Json]:
    """Content as a list of blocks; a string is short for one text block."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return content or []


def turns(messages: list[Json]) -> list[tuple[str, list[Json]]]:
    """Role and content of each turn. Neighbours with the same role are one turn."""
    return [
        (role, [block for message in run for block in blocks(message["content"])])
        for role, run in itertools.groupby(messages, lambda message: message["role"])
    ]


def output_format(body: Json) -> Json | None:
    config = body.get("output_config")
    return config.get("format") if isinstance(config, dict) else None


def check(body: Json, counting: bool = False, resuming: bool = False) -> None:
    """`resuming` says that a closing assistant message continues a `pause_turn`."""
    for name in body:
        _need(name in _FIELDS, f"{name}: Extra inputs are not permitted")
    _need(isinstance(body.get("model"), str) and body["model"], "model: Field required")
    _need(counting or isinstance(body.get("max_tokens"), int), "max_tokens: Field required")
    _need(body.get("messages"), "messages: at least one message is required")
    _need(
        counting or resuming or _is_legacy(body) or body["messages"][-1]["role"] != "assistant",
        "This model does not support assistant message prefill. "
        "The conversation must end with a user message.",
    )
    _check_text(blocks(body.get("system")), "system")
    _check_messages(body["messages"])
    _check_tools(body)
    _check_thinking(body)
    _check_breakpoints(body)
    if output := output_format(body):
        _check_schema(output["schema"])


def _is_legacy(body: Json) -> bool:
    return "-4-5" in body["model"]


def _check_thinking(body: Json) -> None:
    thinking, effort = body.get("thinking") or {}, (body.get("output_config") or {}).get("effort")
    _need(effort in _EFFORTS, f"output_config.effort: unknown level {effort!r}")
    if _is_legacy(body):
        _need(
            thinking.get("type") != "adaptive", "adaptive thinking is not supported on this model"
        )
        _need(not effort or "opus" in body["model"], "This model does not support effort")
        return
    _need(
        thinking.get("type") != "enabled" and "budget_tokens" not in thinking,
        "thinking: `budget_tokens` is not supported for this model; use `adaptive`",
    )
    always_thinks = re.search("sonnet|opus|fable", body["model"])
    _need(
        thinking.get("type") != "disabled" or not (always_thinks or effort in ("xhigh", "max")),
        "thinking: `disabled` is not supported for this model at this effort",
    )
    _need(
        not always_thinks or (body.get("tool_choice") or {}).get("type") not in ("any", "tool"),
        "tool_choice: types `tool` and `any` are not supported for this model",
    )


def _check_schema(schema: Json) -> None:
    where, unsupported = "output_config.format.schema", schema.keys() & _UNSUPPORTED_KEYWORDS
    _need(not unsupported, f"{where}: {sorted(unsupported)} are not supported")
    _need(
        schema.get("type") != "object" or schema.get("additionalProperties") is False,
        f"{where}: for objects, `additionalProperties` must be explicitly set to false",
    )
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for child in (*named, *schema.get("anyOf", []), *schema.get("allOf", []), schema.get("items")):
        if isinstance(child, dict):
            _check_schema(child)


def _need(condition: object, problem: str) -> None:
    if not condition:
        raise InvalidRequest(problem)


def _nested(content: list[Json]) -> list[Json]:
    results = (block for block in content if block["type"] == "tool_result")
    return content + [inner for result in results for inner in blocks(result.get("content"))]


def _check_text(content: list[Json], where: str) -> None:
    for block in content:
        if block["type"] == "text":
            _need(block["text"].strip(), f"{where}: text content blocks must be non-empty")
            extra = sorted(block.keys() - _TEXT_FIELDS)
            _need(not extra, f"{where}: {extra}: Extra inputs are not permitted")


def _check_messages(messages: list[Json]) -> None:
    for index, message in enumerate(messages):
        where, role, content = f"messages.{index}", message["role"], blocks(message["content"])
        _need(role in ("user", "assistant", "system"), f"{where}: unexpected role {role!r}")
        _need(index or role != "system", f"{where}: use the top-level `system` parameter")
        prefill = role == "assistant" and index == len(messages) - 1
        _need(content or prefill, f"{where}: all messages must have non-empty content")
        _need(
            not content or content[-1]["type"] != "thinking",
            f"{where}: The final block in an assistant message cannot be `thinking`.",
        )
        _check_text(content, where)

    waiting: list[str] = []
    seen: set[str] = set()
    for role, content in turns(messages):
        results = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        _need(role == "user" or not results, "`tool_result` blocks can only be in `user` messages")
        stray = set(results) - set(waiting)
        _need(not stray, f"unexpected `tool_use_id` found in `tool_result` blocks: {stray}")
        leading = all(block["type"] == "tool_result" for block in content[: len(results)])
        _need(leading and sorted(results) == sorted(waiting), _unanswered(waiting))
        waiting = [block["id"] for block in content if block["type"] == "tool_use"]
        _need(role == "assistant" or not waiting, "`tool_use` blocks need the `assistant` role")
        for use in waiting:
            _need(use not in seen, "`tool_use` ids must be unique")
            seen.add(use)
    _need(not waiting, _unanswered(waiting))


def _unanswered(ids: list[str]) -> str:
    return f"`tool_use` ids were found without `tool_result` blocks immediately after: {ids}"


def _check_tools(body: Json) -> None:
    tools, choice = body.get("tools") or [], body.get("tool_choice") or {}
    names = [tool["name"] for tool in tools if "name" in tool]
    _need(len(names) == len(set(names)), "tools: Tool names must be unique")
    for tool in tools:
        if tool.get("type") in (None, "custom"):
            _need(re.fullmatch(r"[\w-]{1,128}", tool["name"], re.A), "tools: invalid name")
            _need(tool["input_schema"].get("type") == "object", "input_schema: must be an object")
    _need(choice.get("type") != "any" or tools, "tool_choice: requires tools")
    _need(choice.get("type") != "tool" or choice["name"] in names, "tool_choice: tool not found")


def _check_breakpoints(body: Json) -> None:
    parts = [body, *(body.get("tools") or []), *blocks(body.get("system"))]
    for message in body["messages"]:
        parts += _nested(blocks(message["content"]))
    found = sum(bool(part.get("cache_control")) for part in parts)
    _need(
        found <= MAX_BREAKPOINTS,
        f"A maximum of {MAX_BREAKPOINTS} blocks with cache_control may be provided. Found {found}.",
    )
