"""What nobody may change is put back without asking: a sealed Chapter 0, and snapshots."""

from contextlib import suppress

from services.soulstore import documents as files
from services.soulstore.integrity import genesis, snapshots
from services.soulstore.integrity.disputes import Dispute, open_disputes, whereabouts
from services.soulstore.integrity.set_aside import set_aside
from services.soulstore.soul import Soul


def repair_genesis(soul: Soul) -> str | None:
    """Returns what to tell the owner, if there was anything to repair."""
    if (sealed := genesis.sealed_chapter(soul)) is None:
        return None
    rebuilt = {
        files.GENESIS: genesis.joined(sealed, ""),
        files.GENESIS_SEAL: genesis.seal_file(soul, sealed),
    }
    harmed = [each for each in open_disputes(soul) if _harms_seal(each)]
    if not harmed:
        return None
    contents = {d.name: soul.vault.read(d.name) if d.has_copy else rebuilt[d.name] for d in harmed}
    lost = any(each.name == files.GENESIS and not each.has_copy for each in harmed)
    kept = _replace(soul, dict(contents))
    return (
        f"Someone changed {' and '.join(contents)}. Chapter 0 is sealed, so I restored it at once."
        f"{' I had no sound copy of the later chapters.' * lost}{whereabouts(kept)}"
    )


def repair_snapshots(soul: Soul) -> str | None:
    """A snapshot that cannot be mended is left incomplete, and so is no longer offered."""
    vault = soul.vault
    harmed = [each for each in open_disputes(soul) if snapshots.is_part(each.name)]
    if not harmed:
        return None
    sound = {each.name for each in harmed if each.name in vault.seals and each.has_copy}
    lost = any(each.name in vault.seals and each.name not in sound for each in harmed)
    kept = _replace(soul, {d.name: vault.read(d.name) if d.name in sound else None for d in harmed})
    others = f" and {len(harmed) - 1} more" * (len(harmed) > 1)
    outcome = "I had no sound copy, so a snapshot is lost" if lost else "I undid that"
    return f"Someone changed my snapshots ({harmed[0].name}{others}). {outcome}.{whereabouts(kept)}"


def _harms_seal(dispute: Dispute) -> bool:
    if dispute.name == files.GENESIS:
        with suppress(ValueError):  # it is still being written; the next check sees the result
            return genesis.breaks_seal(dispute.soul, dispute.theirs())
    return dispute.name == files.GENESIS_SEAL


def _replace(soul: Soul, contents: dict[str, bytes | None]) -> str | None:
    kept = set_aside(soul, contents)
    soul.write("repair", "soulstore", replace=contents, settles=contents)
    return kept
