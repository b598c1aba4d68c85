"""The launcher's process. It leaves out `shared.runtime`, whose libraries take 60 MB."""

import os
import sys
from typing import NoReturn

from services.launcher.launcher import Launcher
from services.launcher.limits import Limits
from services.launcher.spawning import WORKER
from shared.home import Home
from shared.logs import configure_logs
from shared.settings import BadSetting, Settings
from shared.streams import Service


def main(limits: Limits) -> NoReturn:
    try:
        settings = Settings.read(os.environ)
        password = Home(settings.home).password(Service.COGNITION).read_text().strip()
    except (BadSetting, OSError):
        os.execv(WORKER[0], WORKER)  # which stops at the same, and tells the owner what to fix
    configure_logs("launcher", settings.log_level, [password])
    sys.exit(Launcher(settings, password, limits).run())
