"""Name, values and genesis, which change only on the owner's word."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from services.soulstore import documents as files
from services.soulstore.integrity import genesis
from services.soulstore.integrity.disputes import caution
from services.soulstore.soul import Soul
from services.soulstore.vault.vault import Unverified
from shared.messages.integrity import (
    NAME_CHARACTERS,
    AddChapter,
    AddValue,
    IdentityChange,
    Portrait,
    RemoveValue,
    SealGenesis,
    SetName,
    Verdict,
)

Change = SetName | AddValue | RemoveValue | SealGenesis | AddChapter

VALUE_CHARACTERS, MOST_VALUES = 120, 12


def portrait(soul: Soul, disputed: tuple[str, ...]) -> Portrait:
    born, later, fingerprint = None, "", None
    with suppress(Unverified, ValueError):
        milestones = soul.document(files.MILESTONES, files.Milestones).milestones
        born = next((each.timestamp for each in milestones if each.type == "first_boot"), None)
    with suppress(Unverified, ValueError):
        later = genesis.chapters(soul)[1].strip()
    with suppress(Unverified):
        fingerprint = soul.fingerprint().hash
    return Portrait(
        character=soul.character(),
        born=born,
        sealed=genesis.is_sealed(soul),
        later_chapters=later,
        fingerprint=fingerprint,
        disputed=disputed,
    )


def change(soul: Soul, command: Change) -> Verdict:
    try:
        if json.dumps(command.id).encode() in soul.vault.read(files.NARRATIVE):
            return Verdict(text="Done.")
        match command:
            case SetName():
                return Verdict(text=_rename(soul, command))
            case AddValue():
                return Verdict(text=_add_value(soul, command))
            case RemoveValue():
                return Verdict(text=_remove_value(soul, command))
            case SealGenesis():
                return Verdict(text=_seal(soul, command))
            case AddChapter():
                return Verdict(text=_add_chapter(soul, command))
    except Unverified as name:  # refused, since waiting would hold up every later write
        return Verdict(text=f"Nothing was changed: I have no sound copy of {name}. See /soul.")


def _rename(soul: Soul, command: SetName) -> str:
    name = _one_line(command.text)
    if len(name) > NAME_CHARACTERS:
        return f"A name can have up to {NAME_CHARACTERS} characters."
    note = _rewrite(soul, command, "My owner gave me a name.", name=name)
    return f"My name is {name} now.{note}"


def _add_value(soul: Soul, command: AddValue) -> str:
    value, values = _one_line(command.text), _values(soul)
    if value.casefold() in map(str.casefold, values):
        return "I hold that value already."
    if len(value) > VALUE_CHARACTERS or len(values) >= MOST_VALUES:
        return f"I can hold {MOST_VALUES} values of up to {VALUE_CHARACTERS} characters each."
    note = _rewrite(soul, command, "My owner gave me a value.", values=[*values, value])
    return f"Added: {value}{note}"


def _remove_value(soul: Soul, command: RemoveValue) -> str:
    wanted, values = _one_line(command.text).casefold(), _values(soul)
    for number, value in enumerate(values, 1):
        if wanted in (str(number), f"#{number}", value.casefold()):
            del values[number - 1]
            note = _rewrite(soul, command, "My owner took a value back.", values=values)
            return f"Removed: {value}{note}"
    return "I hold no such value. /values lists them."


def _seal(soul: Soul, command: SealGenesis) -> str:
    if genesis.is_sealed(soul):
        return f"{genesis.SEALED}."
    opening = files.chapter_zero(f"# Chapter 0\n\n{command.text}")
    if opening != f"# Chapter 0\n\n{command.text}".replace("\r\n", "\n").strip():
        return "A line of three dashes ends Chapter 0, so it cannot hold one. Nothing was sealed."
    if caution(soul, files.GENESIS, files.GENESIS_SEAL):
        return "Nothing was sealed: my genesis was changed from outside. Settle that first: /soul"
    contents = {
        files.GENESIS: genesis.joined(opening, genesis.chapters(soul)[1]),
        files.GENESIS_SEAL: genesis.seal_file(soul, opening),
    }
    _write(soul, command, "My owner sealed my Chapter 0.", contents)
    return "Chapter 0 is sealed. It will never change."


def _add_chapter(soul: Soul, command: AddChapter) -> str:
    opening, rest = genesis.chapters(soul)
    number = 1 + sum(line.startswith("# Chapter ") for line in rest.splitlines())
    later = f"{rest.strip()}\n\n# Chapter {number}\n\n{command.text}".strip()
    contents = {files.GENESIS: genesis.joined(opening, f"\n{later}\n")}
    note = _write(soul, command, f"My owner wrote Chapter {number} of my genesis.", contents)
    return f"Added Chapter {number}.{note}"


def _values(soul: Soul) -> list[str]:
    return soul.document(files.IDENTITY, files.Identity).values


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _rewrite(soul: Soul, command: IdentityChange, summary: str, **fields: Any) -> str:
    identity = soul.document(files.IDENTITY, files.Identity)
    changed = identity.model_copy(update={**fields, "last_updated": soul.clock.now()})
    return _write(soul, command, summary, {files.IDENTITY: files.as_file(changed)})


def _write(soul: Soul, command: IdentityChange, summary: str, contents: Mapping[str, bytes]) -> str:
    """The event quotes no words, or prompts would go on showing what the owner takes back."""
    event = files.NarrativeEvent(
        timestamp=soul.clock.now(), type="identity_change", summary=summary, significance=3
    ).model_copy(update={"command": command.id})
    soul.write(
        "identity", "owner", append={files.NARRATIVE: files.as_line(event)}, replace=contents
    )
    return caution(soul, *contents)
