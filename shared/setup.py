"""Makes the passwords, folders and Redis configuration that a deployment starts from."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from shared.files import replace_file
from shared.home import Home
from shared.redis_config import redis_config
from shared.streams import Service

# Who is who in Compose. docker-compose.yml repeats these numbers, and a test compares the two.
UIDS = {
    Service.GATEWAY: 10001,
    Service.COGNITION: 10002,
    Service.SOULSTORE: 10003,
    Service.EGRESS: 10004,
    Service.TERMINAL: 10005,
    Service.GUARDIAN: 10006,
    Service.EVOLVER: 10007,
    Service.SANDBOX: 0,  # it gives each job a uid
}
REDIS_UID = 999  # the official image's
SOUL_READERS = 10100  # a group


def prepare_home(home: Home) -> None:
    """Safe to repeat: passwords are kept, and the ACLs follow the stream table."""
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder in (home.soul, home.egress, home.guardian, home.evolver, home.redis, home.keys):
        folder.mkdir(mode=0o750, exist_ok=True)
    for folder in (home.backups, home.blog, home.sandbox, home.plugins):
        folder.mkdir(mode=0o700, exist_ok=True)
    for service in Service:
        if not home.password(service).exists():
            replace_file(home.password(service), secrets.token_hex(32).encode(), mode=0o400)
    passwords = {service: home.password(service).read_text().strip() for service in Service}
    replace_file(home.redis / "redis.conf", redis_config(passwords).encode(), mode=0o600)


def hand_over(home: Home) -> None:
    """As root in Compose: give each password and folder to the one uid that uses it."""
    home.keys.chmod(0o711)
    for service, uid in UIDS.items():
        os.chown(home.password(service), uid, uid)
    _give(home.soul, UIDS[Service.SOULSTORE], SOUL_READERS, 0o750)
    _give(home.egress, UIDS[Service.EGRESS], UIDS[Service.EGRESS], 0o700)
    _give(home.guardian, UIDS[Service.GUARDIAN], UIDS[Service.GUARDIAN], 0o700)
    _give(home.evolver, UIDS[Service.EVOLVER], SOUL_READERS, 0o750)
    _give(home.sandbox, UIDS[Service.SANDBOX], SOUL_READERS, 0o750)
    _open_to_backups(home.plugin_storage)
    _give(home.redis, REDIS_UID, REDIS_UID, 0o700)
    _house_sandbox(home)
    _share(home, home.backups, 0o770)  # soulstore writes as its group, and nobody else gets in
    _share(home, home.plugins, 0o755)
    _share(home, home.blog, 0o775, UIDS[Service.GATEWAY])


def _open_to_backups(storage: Path) -> None:
    storage.mkdir(parents=True, exist_ok=True)
    for path in (storage.parent, storage, *storage.rglob("*")):
        with suppress(FileNotFoundError):
            path.chmod(0o755 if path.is_dir() else 0o644)


def _house_sandbox(home: Home) -> None:
    """A home with one password and the places for its other mounts, closed to every job."""
    own = Home(home.sandbox_home)
    own.root.chmod(0o700)
    for folder in (own.keys, own.run, own.sandbox, own.plugins):
        folder.mkdir(exist_ok=True)
    password = home.password(Service.SANDBOX).read_bytes()
    replace_file(own.password(Service.SANDBOX), password, mode=0o400)


def _share(home: Home, folder: Path, mode: int, group: int = SOUL_READERS) -> None:
    """The host's user owns the folder.

    Docker makes a missing folder as root, so the Compose file's owner tells who that user is.
    """
    user = folder.stat().st_uid or (home.root / "docker-compose.yml").stat().st_uid
    os.chown(folder, user, group)
    folder.chmod(mode)


def _give(folder: Path, uid: int, gid: int, mode: int) -> None:
    """With all that it holds, since files that were copied in from a backup belong to root."""
    folder.chmod(mode)
    for path in (folder, *folder.rglob("*")):
        with suppress(FileNotFoundError):  # a running service's temporary file
            os.chown(path, uid, gid, follow_symlinks=False)
