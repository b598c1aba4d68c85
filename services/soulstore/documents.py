"""The soul's state files. Fields that someone added by hand are kept."""

import json
import re
from datetime import date, datetime
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field

from shared.soul_format import layout

FORMAT_VERSION = 1

FORMAT = "format.json"
GENESIS, IDENTITY, VITALS, MILESTONES = layout.CORE
GENESIS_SEAL = "genesis-seal.json"
SETTINGS = "settings.json"
NARRATIVE = "narrative.jsonl"

Level = Annotated[float, Field(ge=0, le=1)]
Moment = Annotated[datetime | None, BeforeValidator(lambda written: written or None)]
AnyModel = TypeVar("AnyModel", bound=BaseModel)


class Document(BaseModel, extra="allow", hide_input_in_errors=True):
    pass


class Format(Document):
    version: int = FORMAT_VERSION


class GenesisSeal(Document):
    sealed_at: datetime
    chapter_zero: str


class Trait(Document):
    value: Level
    description: str = ""


class Week(Document):
    start: date
    elu_p95: float  # the mean of its days
    label: str


class Identity(Document):
    version: int = 1
    last_updated: Moment = None
    name: str | None = None
    core_traits: dict[str, Trait] = Field(default_factory=dict)
    values: list[str] = Field(default_factory=list)
    preferences: dict[str, Any] = Field(default_factory=dict)
    growth_summary: str = ""
    workload_summary: str = ""
    workload_history: list[Week] = Field(default_factory=list)


class Vitals(Document):
    version: int = 1
    last_updated: Moment = None
    energy_level: Level = 1
    confidence_level: Level = 0.4
    curiosity_focus: str | None = None
    mood: str = "calm"
    mood_reason: str = ""
    identity_fingerprint: str | None = None
    identity_file_hashes: dict[str, str] | None = None


class Milestone(Document):
    type: str
    description: str
    timestamp: datetime
    significance: int | None = None


class Milestones(Document):
    version: int = 1
    milestones: list[Milestone] = Field(default_factory=list)


class NarrativeEvent(Document):
    timestamp: datetime
    type: str
    summary: str
    significance: int = 1


def text_of(content: bytes) -> str:
    return content.decode("utf-8-sig")


def parse(kind: type[AnyModel], content: bytes) -> AnyModel:
    return kind.model_validate(json.loads(content))


def as_file(document: BaseModel) -> bytes:
    return document.model_dump_json(indent=2).encode() + b"\n"


def as_line(record: BaseModel) -> bytes:
    return record.model_dump_json(exclude_none=True).encode() + b"\n"


def split_genesis(genesis: str) -> tuple[str, str]:
    """Chapter 0, which is everything before the first line of three dashes, and the rest."""
    text = re.sub(r"\r\n?", "\n", genesis)
    opening, *rest = re.split(r"\n---[ \t]*(?:\n|\Z)", text, maxsplit=1)
    return opening.strip(), "".join(rest)


def chapter_zero(genesis: str) -> str:
    return split_genesis(genesis)[0]
