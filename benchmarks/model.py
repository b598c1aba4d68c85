"""The stand-in Claude as a benchmark needs it: any bot's question gets a marked answer."""

import itertools
import json
from dataclasses import dataclass

from benchmarks import markers
from tests.bench.claude import Call, Claude, Fail, Request, Say, Step
from tests.bench.claude_rules import Json, output_format
from tests.bench.schema_instance import minimal

_PEERS_MODEL = "claude-sonnet-4-6"
_FILLER = "the quick answer is that it depends on where you start and how far you go"


@dataclass(frozen=True)
class Pace:
    first_word: float = 0.0  # seconds
    between_words: float = 0.0
    words: int = 60


class Model(Claude):
    def __init__(self) -> None:
        super().__init__()
        self.pace = Pace()
        self.asked: set[str] = set()  # markers
        self.always = self.verdict = self._answer
        self.models |= {_PEERS_MODEL: "active"}

    def _refusal(self, request: Request, counting: bool = False) -> Fail | None:
        if request.model == _PEERS_MODEL:  # it still takes what the newer models refuse
            request.body.pop("temperature", None)
        return super()._refusal(request, counting)

    def _answer(self, request: Request) -> Step:
        body, pace, marker = request.body, self.pace, _open_marker(request.body["messages"])
        self.asked.add(marker)
        filler = itertools.islice(itertools.cycle(_FILLER.split()), pace.words - 2)
        text = " ".join([markers.opening(marker), *filler, f"{markers.closing(marker)}."])
        if (choice := body.get("tool_choice") or {}).get("type") in ("tool", "any"):
            tool = next(t for t in body["tools"] if choice.get("name") in (None, t.get("name")))
            given = minimal(tool.get("input_schema", {}), text)
            return Call(tool["name"], given, thinking=None, delay=pace.first_word)
        if form := output_format(body):
            return Say(json.dumps(minimal(form["schema"], text)), delay=pace.first_word)
        if not body.get("stream"):
            return Say(text, delay=pace.first_word + pace.between_words * (pace.words - 1))
        return Say(text, delay=pace.first_word, pace=pace.between_words)


def _open_marker(messages: list[Json]) -> str:
    """The marker of the latest user turn that has one, unless it is already answered."""
    later = ""
    for is_user, turn in itertools.groupby(reversed(messages), lambda m: m["role"] == "user"):
        text = json.dumps([message["content"] for message in turn])
        later += text
        if is_user and (marker := markers.newest(text)):
            return markers.NONE if markers.closing(marker) in later else marker
    return markers.NONE
