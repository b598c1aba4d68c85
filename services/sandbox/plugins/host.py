"""The program of a plugin's job: loads the plugin, does what stdin asks and writes the answer.

It is copied into the job, and runs with the standard library and `shared.plugin` alone.
The answer is a file, so a plugin may print what it likes.
`inspect` and `traceback` take longer to import than a call takes, so a call does without them.
"""

import json
import sys
from datetime import datetime
from pathlib import Path
from types import ModuleType, NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints
from zoneinfo import ZoneInfo

from shared.plugin import OFFERS, Call, Offer, Refusal

ANSWER = "answer.json"
LONGEST_REPLY = 8000
_LONGEST_ERROR = 300

Json = dict[str, Any]


def main() -> None:
    request, answer = json.loads(sys.stdin.buffer.read()), Path(ANSWER).absolute()
    try:
        _load(Path(request["file"]))
        content = _encoded(_call(**request["call"]) if "call" in request else _describe())
    except BaseException as error:  # `sys.exit()` is a failure like any other
        content = _encoded({"error": _explain(error, request["file"])})
    answer.write_bytes(content)


def _load(file: Path) -> None:
    # Not under its bare name, or `random.py` would stand in for the library's.
    module = sys.modules[f"plugins.{file.stem}"] = ModuleType(f"plugins.{file.stem}")
    exec(compile(file.read_bytes(), str(file), "exec"), vars(module))


def _describe() -> Json:
    described: Json = {"commands": [], "tools": []}
    for offer in OFFERS:
        described[f"{offer.kind}s"].append(
            {
                "name": offer.name,
                "summary": offer.summary,
                "for_guests": offer.for_guests,
                "parameters": _parameters(offer),
            }
        )
    return described


def _parameters(offer: Offer) -> list[Json]:
    import inspect

    function = offer.function
    found = list(inspect.signature(function).parameters.values())
    if inspect.iscoroutinefunction(function):
        raise TypeError(f"{offer.name} must be a plain function, not async")
    if offer.kind == "command":
        if len(found) != 1:
            raise TypeError(f"the command {offer.name} must take one parameter, the Call")
        return []
    hints = get_type_hints(function, include_extras=True)
    if not found or hints.get(found[0].name, Call) is not Call:
        raise TypeError(f"the first parameter of the tool {offer.name} must be the Call")
    return [_parameter(each, hints.get(each.name)) for each in found[1:]]


def _parameter(parameter: Any, hint: Any) -> Json:
    found: Json = {"name": parameter.name, "required": parameter.default is parameter.empty}
    if get_origin(hint) is Annotated:
        hint, found["summary"] = get_args(hint)[:2]
    if get_origin(hint) in (Union, UnionType) and get_args(hint)[1:] == (NoneType,):
        hint = get_args(hint)[0]
    if get_origin(hint) is list:
        hint, found["is_list"] = get_args(hint)[0], True
    if get_origin(hint) is Literal:
        hint, found["choices"] = str, get_args(hint)
    has_a_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    if hint not in (str, int, float, bool) or not has_a_name:
        raise TypeError(
            f"the parameter {parameter.name} must be a named str, int, float, bool, "
            "Literal of strings, or a list of one of these"
        )
    return found | {"type": hint.__name__}


def _call(kind: str, offer: str, arguments: Json, now: str, zone: str, **given: Any) -> Json:
    function = next(each.function for each in OFFERS if (each.kind, each.name) == (kind, offer))
    call = Call(now=datetime.fromisoformat(now).astimezone(ZoneInfo(zone)), **given)
    try:
        reply = function(call, **arguments)
    except Refusal as refusal:
        return {"text": _clipped(str(refusal), LONGEST_REPLY)}
    if not isinstance(reply, str):
        raise TypeError(f"{offer} returned {type(reply).__name__}, not str")
    return {"text": _clipped(reply, LONGEST_REPLY), "storage": call.storage}


def _explain(error: BaseException, file: str) -> str:
    import traceback

    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    words = str(error)
    if isinstance(error, SyntaxError) and error.filename == file:
        lines, words = [error.lineno], error.msg
    if isinstance(error, SyntaxError | ValueError) and "null bytes" in words:
        return "it is not UTF-8 text, perhaps UTF-16: save it as UTF-8"
    place = f"line {lines[-1]}: " if lines else ""
    return _clipped(f"{place}{type(error).__name__}: {words}", _LONGEST_ERROR).removesuffix(": ")


def _clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def _encoded(value: Json) -> bytes:
    return json.dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="replace")


if __name__ == "__main__":
    main()
