"""One hash for who the bot is: of its four core files, and kept in one of them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from shared.soul_format.layout import CORE, VITALS

_COMPOSITE, _FILES = "identity_fingerprint", "identity_file_hashes"


@dataclass(frozen=True)
class Fingerprint:
    hash: str
    files: Mapping[str, str]  # by `key_of` each file

    @classmethod
    def of(cls, contents: Mapping[str, bytes]) -> "Fingerprint":
        return cls.of_hashes({name: hash_of(name, contents[name]) for name in CORE})

    @classmethod
    def of_hashes(cls, hashes: Mapping[str, str]) -> "Fingerprint":
        files = {key_of(name): hashes[name] for name in CORE}
        return cls(hashlib.sha256(":".join(files.values()).encode()).hexdigest(), files)

    @classmethod
    def stored_in(cls, vitals: bytes) -> "Fingerprint":
        """Empty where vitals hold nothing."""
        fields = _fields(vitals) or {}
        files = fields.get(_FILES)
        return cls(str(fields.get(_COMPOSITE) or ""), files if isinstance(files, dict) else {})

    def changed_since(self, stored: "Fingerprint") -> list[str]:
        """The files that differ; all four if `stored` cannot say which."""
        if self.hash == stored.hash:
            return []
        differing = [n for n in CORE if self.files[key_of(n)] != stored.files.get(key_of(n))]
        return differing or list(CORE)

    def put_into(self, vitals: bytes) -> bytes:
        """Vitals that carry it already, or that do not parse, stay as they are."""
        fields = _fields(vitals)
        if fields is None or self == self.stored_in(vitals):
            return vitals
        return _serialised(fields | {_COMPOSITE: self.hash, _FILES: self.files}) + b"\n"


def key_of(name: str) -> str:
    return f"soul/{name}"


def hash_of(name: str, content: bytes) -> str:
    """Vitals are hashed without the fingerprint, which would otherwise depend on itself."""
    if name == VITALS and (fields := _fields(content)) is not None:
        content = _serialised({k: v for k, v in fields.items() if k not in (_COMPOSITE, _FILES)})
    return hashlib.sha256(content).hexdigest()


def _fields(vitals: bytes) -> dict[str, Any] | None:
    try:
        fields = json.loads(vitals, parse_float=_number)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def _number(text: str) -> float:
    """JavaScript writes 1.0 as 1, and a hash should not depend on the language."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _serialised(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, indent=2, ensure_ascii=False).encode(errors="backslashreplace")
