"""Chapter 0, which the owner seals once, and the chapters that follow it."""

from contextlib import suppress

from services.soulstore import documents as files
from services.soulstore.soul import Soul

SEALED = "Chapter 0 is sealed and cannot change"


def is_sealed(soul: Soul) -> bool:
    return files.GENESIS_SEAL in soul.vault.seals


def sealed_chapter(soul: Soul) -> str | None:
    """The seal and genesis.md both hold it. None if both are lost, or it was never sealed."""
    if not is_sealed(soul):
        return None
    if soul.vault.has_verified(files.GENESIS_SEAL):
        seal = soul.document(files.GENESIS_SEAL, files.GenesisSeal)
        return files.chapter_zero(seal.chapter_zero)  # an older seal may hold a bare CR
    return chapters(soul)[0] if soul.vault.has_verified(files.GENESIS) else None


def seal_file(soul: Soul, opening: str) -> bytes:
    return files.as_file(files.GenesisSeal(sealed_at=soul.clock.now(), chapter_zero=opening))


def chapters(soul: Soul) -> tuple[str, str]:
    return files.split_genesis(files.text_of(soul.vault.read(files.GENESIS)))


def joined(opening: str, rest: str) -> bytes:
    return f"{opening}\n\n---\n{rest}".encode()


def breaks_seal(soul: Soul, genesis: bytes) -> bool:
    if (sealed := sealed_chapter(soul)) is None:
        return False
    with suppress(UnicodeDecodeError):
        return files.chapter_zero(files.text_of(genesis)) != sealed
    return True


def under_seal(soul: Soul, genesis: bytes) -> bytes:
    """`genesis`, with the sealed Chapter 0 in place of its own."""
    if not breaks_seal(soul, genesis):
        return genesis
    _, rest = files.split_genesis(genesis.decode("utf-8-sig", errors="replace"))
    return joined(sealed_chapter(soul) or "", rest)
