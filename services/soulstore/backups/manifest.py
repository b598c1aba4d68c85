"""An archive is `manifest.json` beside a `soul/` folder that works as it is once unzipped."""

from datetime import datetime

from pydantic import BaseModel

from services.soulstore.integrity import snapshots

MANIFEST, SOUL = "manifest.json", "soul"
HISTORY, PLUGINS = "history.bundle", "plugins"  # beside them, if the bot has any
STORAGE = "plugin-storage.json"
CHECKPOINTS = f"{snapshots.FOLDER}/"


class Manifest(BaseModel, frozen=True, hide_input_in_errors=True):
    version: int  # of the soul's format
    created: datetime
    head: str  # of the ledger, which has every file's hash
    missing: tuple[str, ...] = ()  # files of which the soul had no verified content
