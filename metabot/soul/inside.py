"""The half of each command that runs with soulstore's rights."""

import sys
from contextlib import closing

from metabot.config import Config
from metabot.problem import Problem
from metabot.soul.progress import progress_bar
from services.soulstore.custody import Custody
from services.soulstore.memory.chat_export import import_chat
from shared.clock import Clock
from shared.runtime import CannotStart


def run(config: Config, columns: str, command: str, me: str) -> int:
    config.home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with (
            closing(Custody(config.home.soul, Clock())) as custody,
            progress_bar("Importing", int(columns)) as progress,
        ):
            report = import_chat(custody, sys.stdin.buffer, me, progress)
    except (ValueError, CannotStart) as error:
        raise Problem(str(error)) from None
    print(report)
    return 0
