"""A skill as someone brings it: a zip, a folder or a lone SKILL.md. Raises ValueError if unfit."""

import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from zipfile import ZipFile, ZipInfo

from services.soulstore.backups.parcel import DAMAGE, check_apart, check_entry
from shared import front_matter
from shared.messages.skills import INSTRUCTIONS, MOST_BYTES
from shared.soul_format.layout import SKILLS

MOST_FILES = 500
_INSTRUCTIONS_BYTES, _NAME_BYTES, _PATH_BYTES, _DESCRIPTION_CHARACTERS = 256 * 2**10, 64, 180, 1024
_DESCRIBING = re.compile(f"{SKILLS}/([^/]+)/{re.escape(INSTRUCTIONS)}")
_LITTER = re.compile(
    r"__MACOSX|\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|__pycache__|node_modules|\.git|\.venv"
    r"|\.env"  # it holds keys, which neither the soul nor the sandbox may have
)


@dataclass(frozen=True)
class Card:
    name: str
    description: str


@dataclass(frozen=True)
class Package:
    name: str
    files: dict[str, bytes]
    is_whole: bool  # a lone SKILL.md says nothing about the other files of its skill


def card_of(instructions: bytes) -> Card:
    """A name such as `PDF Tools` is outside the specification but common: it is `pdf-tools`."""
    try:
        if len(instructions) > _INSTRUCTIONS_BYTES:
            raise ValueError(f"it has over {_INSTRUCTIONS_BYTES // 2**10} KB")
        page = front_matter.parse(instructions)
        name = slug(page.text("name"))
        if not 0 < len(name.encode()) <= _NAME_BYTES:
            raise ValueError(f"`name` should be 1 to {_NAME_BYTES} letters, digits and hyphens")
        return Card(name, page.text("description")[:_DESCRIPTION_CHARACTERS])
    except ValueError as error:
        raise ValueError(f"{INSTRUCTIONS}: {error}") from None


def skill_described_by(place: str) -> str | None:
    """The skill whose SKILL.md this file of the soul is."""
    found = _DESCRIBING.fullmatch(place)
    return found[1] if found else None


def slug(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower()))


def unpack(content: bytes) -> Package:
    _check_size(1, len(content))
    is_zip = content.startswith(b"PK")
    files = _unzipped(content) if is_zip else {INSTRUCTIONS: content}
    return Package(card_of(files[INSTRUCTIONS]).name, files, is_whole=is_zip)


def read_folder(folder: Path) -> dict[str, bytes]:
    if not any(_is_instructions(path.name) for path in folder.iterdir()):
        raise ValueError(f"there is no {INSTRUCTIONS} in {folder}; name the folder of one skill")
    files, size = {}, 0
    for count, path in enumerate(_files_in(folder), 1):
        _check_size(count, size := size + path.stat().st_size)
        name = path.relative_to(folder).as_posix()
        check_entry(ZipInfo(name))
        files[name] = path.read_bytes()
    return files


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _LITTER.fullmatch(path.name):
            continue
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            raise ValueError(f"{path} is a link or a device, and a skill holds only plain files")
        yield from _files_in(path) if path.is_dir() else [path]


def _unzipped(content: bytes) -> dict[str, bytes]:
    try:
        archive = ZipFile(io.BytesIO(content), metadata_encoding="utf-8")  # macOS does not say so
    except UnicodeDecodeError:
        raise ValueError("a file name in the zip is not UTF-8; add the unzipped folder") from None
    except DAMAGE:
        raise ValueError("that is not a whole zip archive") from None
    entries = _of_the_skill(archive.infolist())
    _check_size(len(entries), sum(entry.file_size for _, entry in entries))
    # Without regard to case, as the soul may move to a Mac.
    check_apart([PurePosixPath(name.lower()) for name, _ in entries], len(entries))
    files = {}
    for name, entry in entries:
        if len(name.encode()) + 2 * name.count("%") > _PATH_BYTES:
            raise ValueError(f"this path is too long: {name}")
        try:
            with archive.open(entry) as member:
                files[name] = member.read(entry.file_size)  # however much it really inflates to
        except DAMAGE:
            raise ValueError(f"the archive is damaged at {name}") from None
    return files


def _of_the_skill(entries: list[ZipInfo]) -> list[tuple[str, ZipInfo]]:
    """By their paths in the folder of the SKILL.md, wherever in the zip that is."""
    found = []
    for entry in entries:
        # PowerShell writes backslashes, and macOS writes accents apart from their letters.
        entry.filename = unicodedata.normalize("NFC", entry.filename.replace("\\", "/"))
        path = PurePosixPath(entry.filename)
        if not entry.filename.endswith("/") and not any(map(_LITTER.fullmatch, path.parts)):
            check_entry(entry)
            found.append((path, entry))
    folders = {path.parent for path, _ in found if _is_instructions(path.name)}
    roots = [folder for folder in folders if folders.isdisjoint(folder.parents)]
    if not roots:
        raise ValueError(f"there is no {INSTRUCTIONS} in that zip")
    if len(roots) > 1:
        raise ValueError(f"that zip holds {len(roots)} skills; add the folder of each by itself")
    inside = ((str(p.relative_to(roots[0])), entry) for p, entry in found if roots[0] in p.parents)
    return [(INSTRUCTIONS if _is_instructions(name) else name, entry) for name, entry in inside]


def _is_instructions(name: str) -> bool:
    return name.lower() == INSTRUCTIONS.lower()


def _check_size(files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_BYTES:
        raise ValueError(f"a skill may have up to {MOST_FILES} files and {MOST_BYTES // 2**20} MB")
