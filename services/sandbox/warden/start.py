"""From the fork to the job's command."""

import os
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from services.sandbox.warden.family import MOST_TASKS
from services.sandbox.warden.folder import Folder
from services.sandbox.warden.order import Order
from services.sandbox.warden.script import run_script
from services.sandbox.warden.workspace import Workspace
from shared.confinement import confine, confine_as, kernel

_CANNOT_RUN = 127  # as in a shell
_OPEN_FILES = 256
_UNTOUCHED_MEMORY = 512 * 2**20  # such as threads' stacks


def start(order: Order, folder: Folder, workspace: Workspace | None, output: int) -> int:
    """Returns the first process's id once it is confined."""
    complaints, complain = os.pipe()
    if not (pid := os.fork()):
        try:
            _prepare(order, folder, workspace, output)
            if order.forked:
                run_script(order.command[1:], _environment(folder, workspace))
            _become(order.command, _environment(folder, workspace))
        except Exception as error:
            os.write(complain, str(error).encode(errors="replace"))
        finally:
            os._exit(_CANNOT_RUN)
    os.close(complain)
    with os.fdopen(complaints) as pipe:
        if complaint := pipe.read():
            raise OSError(complaint)
    return pid


def _prepare(order: Order, folder: Folder, workspace: Workspace | None, output: int) -> None:
    os.setsid()
    os.dup2(os.open(folder.stdin, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.nice(order.niceness)
    if order.uid is not None:
        os.seteuid(0)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # the kernel kills a job first
    place = workspace.path if workspace else folder.work
    largest = order.disk + 1
    if workspace and workspace.largest_file is not None:
        largest = workspace.largest_file
    if order.uid is None:
        # The kernel counts all of a user's tasks, and there are no more than the machine has.
        others = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
        _set_limits(order, largest, tasks=others + 4 * MOST_TASKS)
        confine(
            writable=[folder.work, folder.home, place],
            readable=[folder.code],
            hidden=[Path(order.temp)],
        )
    else:
        _set_limits(order, largest, tasks=MOST_TASKS)
        confine_as(order.uid)
    os.chdir(place)  # only now: `confine` hides the `.env` of the folder that it is called in
    kernel.prctl(kernel.SET_PDEATHSIG, signal.SIGKILL)


def _set_limits(order: Order, largest_file: int, tasks: int) -> None:
    """These hold between two of the warden's looks."""
    for kind, most in (
        (resource.RLIMIT_NPROC, tasks),
        (resource.RLIMIT_DATA, order.memory + _UNTOUCHED_MEMORY),
        (resource.RLIMIT_FSIZE, largest_file),
        (resource.RLIMIT_NOFILE, _OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(kind, (most, most))


def _environment(folder: Folder, workspace: Workspace | None) -> dict[str, str]:
    libraries = {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
    common = libraries | {
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",  # what it printed before it was killed is not lost
        "OMP_NUM_THREADS": "1",  # or numpy starts one for each core
    }
    if workspace:
        return common | {
            "HOME": str(workspace.path),  # so matplotlib's list of fonts is made only once
            "TMPDIR": str(folder.work),
            "MPLBACKEND": "agg",
            "MATPLOTLIBRC": "/usr/local/share/metabot/matplotlibrc",  # only the image has it
        }
    return common | {
        "HOME": str(folder.home),
        "TMPDIR": str(folder.home),
        "PYTHONPATH": f"{folder.work}:{folder.code}",
    }


def _become(command: tuple[str, ...], environment: dict[str, str]) -> NoReturn:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except (OSError, ValueError) as error:
        os.write(2, f"cannot run the command: {error}\n".encode(errors="replace"))
        os._exit(_CANNOT_RUN)
