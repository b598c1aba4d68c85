"""Markdown that opens with YAML between two lines of dashes. Anyone may have written it."""

import json
import re
from dataclasses import dataclass
from typing import Any

MOST_CHARACTERS = 16_000  # of the YAML

_FENCED = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+):[ \t]+(\S.*(?:\n[ \t].*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Page:
    fields: dict[str, Any]  # strings, and lists and dicts of them: `no` and `1.10` stay as written
    body: str

    def text(self, field: str) -> str:
        """A field that must be there, on one line."""
        value = self.fields.get(field, "")
        if not isinstance(value, str):
            raise ValueError(f"`{field}` in the front matter should be text; put it in quotes")
        if not (words := "".join(c if c.isprintable() else " " for c in value).split()):
            raise ValueError(f"the front matter has no `{field}`")
        return " ".join(words)


def parse(content: bytes) -> Page:
    """Raises ValueError, with one line that names the cause."""
    try:
        text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError("not UTF-8 text; save it as UTF-8") from None
    if not (fenced := _FENCED.match(text)):
        raise ValueError("it should begin with front matter, between two lines of ---")
    if len(fenced[1]) > MOST_CHARACTERS:
        raise ValueError(f"the front matter has over {MOST_CHARACTERS:,} characters")
    lines_above = "\n" * text.count("\n", 0, fenced.start(1))  # so that an error names its line
    header = fenced[1].replace("\xa0", " ")  # text copied from a web page has no-break spaces
    fields = _load(lines_above + _FIELD.sub(_quoted_if_need_be, header)) or {}
    if not isinstance(fields, dict):
        raise ValueError("the front matter should be lines of `field: value`")
    return Page(fields, text[fenced.end() :].strip("\n"))


def _quoted_if_need_be(field: re.Match[str]) -> str:
    """Published files say `description: Use when: asked`. That is not YAML, but it is clear."""
    try:
        _load(field[0])
    except _NotYaml:
        if field[2][0] not in "\"'|>":
            value = json.dumps(" ".join(field[2].split()), ensure_ascii=False)
            return f"{field[1]}: {value}" + "\n" * field[0].count("\n")
    return field[0]


class _NotYaml(ValueError):
    pass


def _load(source: str) -> Any:
    import yaml

    try:
        depth = 0
        for event in yaml.parse(source, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent) or depth > 20:  # a few lines could become huge
                raise ValueError("the front matter has a YAML alias or is nested too deeply")
        return yaml.load(source, yaml.BaseLoader)  # which builds no objects
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise _NotYaml(f"{line}not YAML ({error.problem})") from None
    except yaml.YAMLError:
        raise _NotYaml("the front matter has a control character") from None
