"""Reads a metabot soul out of an archive or a copied folder, and holds it against its ledger."""

from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from services.soulstore import documents as files
from services.soulstore.backups.manifest import MANIFEST, Manifest
from services.soulstore.backups.parcel import Arrival, Parcel
from services.soulstore.vault.vault import copy_of
from shared.soul_format.layout import LEDGER, SET_ASIDE
from shared.soul_format.ledger import BrokenLedger, Ledger
from shared.soul_format.seals import Seal, seal_of


def is_metabots(parcel: Parcel) -> bool:
    return any(name == files.FORMAT or name.startswith(f"{LEDGER}/") for name in parcel.names)


def unpack(parcel: Parcel) -> Arrival:
    described = parcel.read_beside(MANIFEST)
    _refuse_newer(described, parcel.read(files.FORMAT))
    manifest, ledger = _manifest(described), _ledger(parcel)
    if manifest and manifest.head != ledger.head:
        raise ValueError("the archive's ledger does not end where its manifest says")
    arrival = Arrival({}, [])
    for name, seal in sorted(ledger.seals.items()):
        if not _is_content(name):
            raise ValueError(f"the ledger names a file that no soul has: {name!r}")
        if manifest and name in manifest.missing:
            arrival.report.append(f"Missing: {name}, which was already lost when this was made.")
        else:
            arrival.files[name] = _verified(parcel, name, seal, arrival.report)
    for name in parcel.names:
        if _is_content(name) and name not in ledger.seals:
            arrival.report.append(f"Skipped: {name}, which its ledger does not know.")
    return arrival


def _refuse_newer(*stated: bytes | None) -> None:
    for content in filter(None, stated):
        try:
            version = files.parse(files.Format, content).version
        except ValueError:
            continue  # damage, which the checks that follow name
        if version > files.FORMAT_VERSION:
            raise ValueError(
                f"that soul has format {version} and this metabot reads up to "
                f"{files.FORMAT_VERSION}; upgrade metabot"
            )


def _manifest(content: bytes | None) -> Manifest | None:
    try:
        return None if content is None else files.parse(Manifest, content)
    except ValueError:
        raise ValueError(f"the archive's {MANIFEST} is damaged") from None


def _ledger(parcel: Parcel) -> Ledger:
    """Its last segment, which opens with the state of every file."""
    pattern = f"{LEDGER}/{'[0-9]' * 6}.jsonl"
    segments = [n for n in parcel.names if PurePosixPath(n).match(pattern) and n.count("/") == 1]
    with TemporaryDirectory() as folder:
        for name in segments[-1:]:
            Path(folder, PurePosixPath(name).name).write_bytes(parcel.read(name) or b"")
        ledger = Ledger(Path(folder))
        try:
            ledger.catch_up()
        except BrokenLedger as error:
            raise ValueError(f"that soul does not verify: {error}") from None
    if not ledger.seq:
        raise ValueError("that soul has no ledger to verify it by; copy its whole folder")
    return ledger


def _is_content(name: str) -> bool:
    """What the ledger may name, as opposed to the soul's machinery."""
    path = PurePosixPath(name)
    is_plain = str(path) == name and not any(part.startswith(".") for part in path.parts)
    return is_plain and path.parts[:1] not in ((), ("/",), (LEDGER,), (SET_ASIDE,))


def _verified(parcel: Parcel, name: str, seal: Seal, report: list[str]) -> bytes:
    """In a folder that was copied while the bot ran, a log may be ahead of the ledger."""
    for place in (name, copy_of(name)):
        content = parcel.read(place)
        if content is not None and seal_of(name, content[: seal.size]) == seal:
            if place != name or len(content) > seal.size:
                report.append(f"Took {name} as its ledger knows it, without a later change.")
            return content[: seal.size]
    raise ValueError(f"that soul does not verify: {name} is missing or was changed")
