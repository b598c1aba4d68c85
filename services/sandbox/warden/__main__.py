"""Reads an `Order` and writes a `Report`. If its input closes before that, the job is killed."""

import marshal
import os
import sys

from services.sandbox.warden.folder import Folder, TooMuch
from services.sandbox.warden.order import Order, Report
from services.sandbox.warden.watch import Watch


def carry_out(order: Order) -> Report:
    if order.uid is not None:
        # With the job's uid in effect and root's behind it, this process can read and kill what
        # is the job's, and the job cannot touch it. Root's group lets it make the folder.
        os.setgroups([0])
        os.setegid(order.uid)
        os.seteuid(order.uid)
    watch, folder = Watch(order), Folder(order.temp)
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
        folder.remove()


def main() -> None:
    order = Order(*marshal.load(sys.stdin.buffer))
    try:
        report = carry_out(order)
    except OSError as error:
        report = Report("not run", output=f"the job could not be set up: {error.strerror or error}")
    try:
        sys.stdout.buffer.write(marshal.dumps(tuple(report)))
        sys.stdout.buffer.flush()
    finally:
        os._exit(0)  # at once, and quietly if nobody listens any more


main()
