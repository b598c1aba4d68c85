"""`python -m services.sandbox.plugins.check FILE...` says what is wrong with these plugins.

It runs them, and those beside them, with its own rights. Evolution's gate runs it inside a job.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from services.sandbox.plugins.answers import Description
from services.sandbox.plugins.files import Folder, Origin, Source, read_source
from services.sandbox.plugins.host import ANSWER
from services.sandbox.plugins.jobs import answer_in, job_for
from services.sandbox.plugins.names import allot
from shared.messages.sandbox import FileChange, JobResult
from shared.shell import ROOT


def problems(paths: Sequence[Path]) -> Iterator[str]:
    checked = {path: read_source(path, Origin.EVOLVED) for path in paths}
    names = {source.name for source in checked.values()}
    folders = (Folder(folder, Origin.EVOLVED) for folder in {path.parent for path in paths})
    others = [source for folder in folders for source in folder.look() if source.name not in names]
    # The others come first, so a clash is laid at the door of the newcomer.
    described = {source.name: _describe(source) for source in (*others, *checked.values())}
    refused = allot({name: d for name, d in described.items() if not d.problem}).refused
    for path, source in checked.items():
        found = [described[source.name].problem, *refused.get(source.name, ())]
        yield from (f"{path}: {problem}" for problem in found if problem)


def _describe(source: Source) -> Description:
    if source.problem:
        return Description(error=source.problem)
    job = job_for(source.name, source.code)
    with TemporaryDirectory() as folder:
        for name, content in job.files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(content)
        # As in its own job, it can import `shared`, and neither services nor other plugins.
        Path(folder, "shared").symlink_to(ROOT / "shared")
        try:
            subprocess.run(
                [sys.executable, *job.command[1:]],
                input=job.stdin,
                cwd=folder,
                env=os.environ | {"PYTHONPATH": folder},
                timeout=job.seconds,
                stdout=subprocess.DEVNULL,
            )
        except subprocess.TimeoutExpired:
            return answer_in(JobResult(ending="time"), Description)
        written = Path(folder).glob(ANSWER)
        changes = [FileChange(path=ANSWER, kind="file", content=f.read_bytes()) for f in written]
    return answer_in(JobResult(ending="exited", changes=tuple(changes)), Description)


if __name__ == "__main__":
    found = list(problems([Path(argument) for argument in sys.argv[1:]]))
    print("\n".join(found) or "No problems.")
    sys.exit(bool(found))
