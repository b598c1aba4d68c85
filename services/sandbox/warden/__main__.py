"""Reads an `Order` and writes a `Report`. If its input closes before that, the job is killed."""

import marshal
import os
import sys

from services.sandbox.warden.folder import Folder, TooMuch, remove_tree
from services.sandbox.warden.order import Order, Report
from services.sandbox.warden.watch import Watch
from services.sandbox.warden.workspace import Workspace


def carry_out(order: Order) -> Report:
    workspace = Workspace(*order.workspace) if order.workspace else None
    if order.uid is not None:
        # With the job's uid in effect and root's behind it, this process can read and kill what
        # is the job's, and the job cannot touch it. Root's group lets it make the folder.
        os.setgroups([0])
        os.setegid(order.uid)
    if workspace:
        workspace.make()
    if order.uid is not None:
        os.seteuid(order.uid)
    return _run_in(workspace, order) if workspace else _run(order, None)


def _run_in(workspace: Workspace, order: Order) -> Report:
    if workspace.clears:
        remove_tree(workspace.path)
        return Report("exited", 0)
    report = Report("disk")
    try:
        workspace.enter()
        report = _run(order, workspace)
        workspace.check()
    except TooMuch:
        report = Report("disk", output=report.output)
    return report._replace(used=workspace.used)


def _run(order: Order, workspace: Workspace | None) -> Report:
    watch, folder = Watch(order, workspace), Folder(order.temp)
    try:
        folder.fill(order.files, order.stdin)
        report = watch.run(folder)
        if report.ending != "exited":
            return report
        try:
            folder.check_size(order.disk)
            return report._replace(
                changes=folder.changes(order.files) if order.wants_changes else ()
            )
        except TooMuch:
            return Report("disk", output=report.output)
    finally:
        remove_tree(folder.root)


def main() -> None:
    try:
        order = Order(*marshal.load(sys.stdin.buffer))
    except EOFError:  # a spare that was never needed
        os._exit(0)
    try:
        report = carry_out(order)
    except OSError as error:
        report = Report("not run", output=f"the job could not be set up: {error.strerror or error}")
    try:
        # `sys.stdout` is unbuffered, for a forked script's sake, and could write only a part.
        with os.fdopen(sys.stdout.fileno(), "wb") as runner:
            runner.write(marshal.dumps(tuple(report)))
    finally:
        os._exit(0)  # at once, and quietly if nobody listens any more


main()
