"""Whether the soul can take a file that was edited by hand."""

import json

from pydantic import BaseModel, ValidationError

from services.soulstore import documents as files
from services.soulstore.agents import definition
from services.soulstore.agents.staff import ROTA, Rota
from services.soulstore.companionship.outreach import OUTREACH, Outreach
from services.soulstore.duties.roster import ROSTER, Roster
from services.soulstore.integrity import genesis
from services.soulstore.integrity.set_aside import set_aside
from services.soulstore.memory.records import RECORD, is_conversation_log
from services.soulstore.reminders.book import REMINDERS, Book
from services.soulstore.skills.package import card_of, skill_described_by
from services.soulstore.soul import Soul
from shared.profile import Profile
from shared.soul_format.layout import CORE
from shared.soul_format.seals import is_log, seal_of, seal_on_disk

EDITABLE = (*CORE, files.SETTINGS)

_KINDS: dict[str, type[BaseModel]] = {
    files.FORMAT: files.Format,
    files.GENESIS_SEAL: files.GenesisSeal,
    files.IDENTITY: files.Identity,
    files.VITALS: files.Vitals,
    files.MILESTONES: files.Milestones,
    files.SETTINGS: Profile,
    ROSTER: Roster,
    ROTA: Rota,
    OUTREACH: Outreach,
    REMINDERS: Book,
}


def problem_with(name: str, content: bytes) -> str | None:
    """One line that names the cause, or None if the file can be read."""
    where = name
    try:
        if is_log(name):
            for number, line in enumerate(content.splitlines(), 1):
                where = f"{name}, line {number}"
                _read_line(name, line)
        else:
            _read_whole(name, content)
    except json.JSONDecodeError as error:
        line_number = "" if is_log(name) else f", line {error.lineno}"
        return f"{where}{line_number}, column {error.colno}: not JSON ({error.msg})"
    except UnicodeDecodeError:
        return f"{where}: not UTF-8 text; save it as UTF-8"
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the whole"
        return " ".join(f"{where}: {field}: {first['msg']}".split())
    except (ValueError, RecursionError) as error:
        return f"{where}: {str(error).splitlines()[0]}"
    return None


def _read_line(name: str, line: bytes) -> None:
    if text := files.text_of(line).strip():
        if not isinstance(json.loads(text), dict):
            raise ValueError("not a JSON object")
        if is_conversation_log(name):
            RECORD.validate_json(text)


def _read_whole(name: str, content: bytes) -> None:
    if name == files.GENESIS and not files.chapter_zero(files.text_of(content)):
        raise ValueError("Chapter 0 is empty")
    if content and (agent := definition.agent_kept_in(name)):
        definition.read(agent, content)
    if name in _KINDS:
        document = files.parse(_KINDS[name], content)
        files.as_file(document)  # JSON can spell characters that cannot be written again
        if isinstance(document, files.Format) and document.version > files.FORMAT_VERSION:
            raise ValueError(f"format {document.version} is newer than this metabot")


def objection(soul: Soul, name: str, content: bytes) -> str | None:
    """Why this soul cannot take `content`, even from its owner."""
    if name == files.GENESIS_SEAL and not genesis.is_sealed(soul):
        return f"{name}: only /genesis writes the seal"
    if name == files.GENESIS and genesis.breaks_seal(soul, content):
        return f"{name}: {genesis.SEALED}"
    if content and skill_described_by(name):
        try:
            card_of(content)
        except ValueError as error:
            return str(error)
    return problem_with(name, content)


def owner_edit(soul: Soul, name: str, content: bytes) -> None:
    """Raises ValueError, with one line for the owner."""
    if name not in EDITABLE:
        raise ValueError(f"{name} cannot be edited; these can: {', '.join(EDITABLE)}")
    if reason := objection(soul, name, content):
        raise ValueError(reason)
    vault, seal = soul.vault, seal_of(name, content)
    vault.check([name])
    if name in vault.ledger.disputes:
        if seal_on_disk(vault.root / name) != seal:
            if vault.has_verified(name):
                raise ValueError(f"{name} was changed from outside; settle that first with /soul")
            set_aside(soul, [name])
    elif vault.seals.get(name) == seal:
        return
    soul.write("edit", "owner", replace={name: content}, settles=[name])
