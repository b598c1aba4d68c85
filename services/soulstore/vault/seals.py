"""The seals that the vault's callers meet."""

from shared.soul_format.seals import EMPTY_LOG, Seal, extended, is_log, seal_of, seal_on_disk

__all__ = ["EMPTY_LOG", "Seal", "extended", "is_log", "seal_of", "seal_on_disk"]
