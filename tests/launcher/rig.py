"""Real launchers, with the test as their guardian and evolver."""

import secrets
import subprocess
import sys
import textwrap

from shared.confinement import obstacle
from shared.releases import WORKERS_KEY, Overlay, Release, WorkerReport
from shared.shell import COGNITION, stock_id
from shared.standing import STANDING_KEY, Posted, Standing
from shared.streams import Service
from tests.bench.waiting import until
from tests.deployed.commands import bare_environment
from tests.deployed.local_bot import PATIENCE, worker_of

_PUPPET = """\
import os, pathlib, signal, subprocess, sys, time
home = pathlib.Path(os.environ["METABOT_HOME"])
health = home / "run" / (os.environ["METABOT_INSTANCE"] + ".health")

def beat(text="ok"):
    health.with_suffix(".draft").write_text(text)
    health.with_suffix(".draft").replace(health)

def live(text="ok"):
    while True:
        beat(text)
        time.sleep(0.05)

"""


def puppet(script="live()"):
    """Evolved code that starts at once, as the real worker does not."""
    return {f"{COGNITION}__main__.py": _PUPPET + textwrap.dedent(script)}


class Launched:
    def __init__(self, rig, name, process, log):
        self._rig, self.name, self.process, self._log = rig, name, process, log

    @property
    def log(self):
        return self._log.read_text()

    @property
    def starts(self):
        return self.log.count("event=launching")

    @property
    def report(self):
        stored = self._rig.guardian.hget(WORKERS_KEY, self.name)
        return stored and WorkerReport.model_validate_json(stored)

    @property
    def worker(self):
        return worker_of(self.process.pid)

    async def says(self, **fields):
        def matching():
            report = self.report
            return report and all(getattr(report, k) == v for k, v in fields.items()) and report

        return await until(matching, PATIENCE, f"a report with {fields}")

    async def serves(self, release):
        return await self.says(code=release.code if release else "", is_ready=True)

    async def has_looked_again(self):
        for _ in range(2):
            self._rig.guardian.delete(WORKERS_KEY)
            await self.says()

    async def status(self):
        await until(lambda: self.process.poll() is not None, PATIENCE)
        return self.process.returncode


class Rig:
    def __init__(self, deployment, folder):
        self.deployment, self._folder, self._launched = deployment, folder, []
        self.guardian = deployment.redis.client(Service.GUARDIAN)
        self.evolver = deployment.redis.client(Service.EVOLVER)
        self.temp = folder / "temp"
        self.temp.mkdir()
        self.environment = {"TMPDIR": str(self.temp), "METABOT_CONTAINED": str(bool(obstacle()))}

    def store(self, files, **fields):
        name = secrets.token_hex(4)
        release = Release(
            **{"id": name, "evolution": 1, "stock": stock_id(), "code": name} | fields
        )
        self.evolver.set(release.key, Overlay(files=files).model_dump_json())
        return release

    def post(self, release, **fields):
        posted = Posted(standing=Standing(release=release, **fields), serial=secrets.token_hex(4))
        self.guardian.set(STANDING_KEY, posted.model_dump_json())
        return release

    def launch(self, name="cognition-1", python=("-m", "services.launcher"), **options):
        log = self._folder / f"{name}.log"
        environment = bare_environment() | self.deployment.environment | self.environment
        with log.open("ab") as output:
            process = subprocess.Popen(
                [sys.executable, "-P", *python],
                cwd=self._folder,
                env=environment | {"METABOT_INSTANCE": name},
                stderr=output,
                **options,
            )
        self._launched.append(Launched(self, name, process, log))
        return self._launched[-1]

    def launch_brisk(self, name="cognition-1", prelude="", **limits):
        script = f"""{prelude}
from services.launcher import board, limits, service
board._REPEAT_STOCK = board._REPEAT_EVOLVED = 0.1
service.main(limits.Limits(**{ {"tick": 0.1, "most_stretch": 1} | limits }))"""
        return self.launch(name, ("-c", script))

    async def close(self):
        for each in self._launched:
            each.process.kill()
            each.process.wait()
            print(each.log)  # pytest shows it if the test failed
        self.guardian.close()
        self.evolver.close()
        await until(lambda: not any(self.temp.iterdir()), what="no folder left behind")
