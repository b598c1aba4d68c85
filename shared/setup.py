"""Makes the passwords, folders and Redis configuration that a deployment starts from."""

import secrets

from shared.files import replace_file
from shared.home import Home
from shared.redis_config import redis_config
from shared.streams import Service


def prepare_home(home: Home) -> None:
    """Safe to repeat: passwords are kept, and the ACLs follow the stream table."""
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder in (home.soul, home.egress, home.redis, home.keys):
        folder.mkdir(mode=0o750, exist_ok=True)
    for service in Service:
        if not home.password(service).exists():
            replace_file(home.password(service), secrets.token_hex(32).encode(), mode=0o400)
    passwords = {service: home.password(service).read_text().strip() for service in Service}
    replace_file(home.redis / "redis.conf", redis_config(passwords).encode(), mode=0o600)
