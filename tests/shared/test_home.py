import os
import subprocess
import sys

import pytest

from shared import confinement
from shared.home import Home

AS_A_WORKER = """
import pathlib, sys
from shared import confinement, home
folder = pathlib.Path(sys.argv[1])
confinement.confine(writable=[folder])
home.Home(folder).write_health("worker", b"ok")
"""


@pytest.mark.skipif(bool(confinement.obstacle()), reason="needs Landlock and seccomp")
def test_a_confined_worker_renews_a_report_that_has_not_changed(tmp_path):
    home = Home(tmp_path)
    home.write_health("worker", b"ok")
    os.utime(home.health("worker"), (1, 1))
    subprocess.run([sys.executable, "-c", AS_A_WORKER, tmp_path], check=True)
    assert home.health("worker").stat().st_mtime > 1
    assert home.health("worker").read_bytes() == b"ok"
