"""Runs pytest with no configuration but this, and notes how each test ended."""

import gc
import sys

import pytest

from services.evolver.gates.in_job import watchdog
from services.evolver.gates.reports import OUTCOMES, Outcomes, write_report
from shared.shell import TESTS
from shared.short_lived import seldom_collecting

_OPTIONS = (
    *("--config-file=/dev/null", "--rootdir=.", "--confcutdir=.", "--import-mode=importlib"),
    *("--disable-plugin-autoload", "-p", "pytest_asyncio.plugin", "-p", "no:cacheprovider"),
    *("-o", f"testpaths={' '.join(TESTS)}", "-o", "asyncio_mode=auto"),
    *("-o", "asyncio_default_fixture_loop_scope=function"),
    *("--continue-on-collection-errors", "--quiet", "--tb=short", "--disable-warnings"),
)
_LEAVE_REPORT = "--leave-report"


class Recorder:
    def __init__(self) -> None:
        self.outcomes: Outcomes = {}
        self.has_finished = False

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.outcomes[report.nodeid] = report.outcome

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.outcomes[item.nodeid] = "not run"

    def pytest_runtest_logstart(self) -> None:
        watchdog.allow(watchdog.TEST_SECONDS)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Called for the set-up, the test and the clean-up. One that goes wrong decides."""
        if self.outcomes[report.nodeid] in ("not run", "passed"):
            outcome = "skipped" if hasattr(report, "wasxfail") else report.outcome
            if outcome != "passed" or report.when == "call":
                self.outcomes[report.nodeid] = outcome

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        watchdog.allow(watchdog.IMPORT_SECONDS)  # summing up is no part of the last test
        gc.freeze()  # or pytest would collect among everything, several times
        self.has_finished = exitstatus != pytest.ExitCode.INTERNAL_ERROR


def main(arguments: list[str]) -> int:
    watchdog.watch(watchdog.IMPORT_SECONDS)
    recorder = Recorder()
    status = pytest.main([*_OPTIONS, *(a for a in arguments if a != _LEAVE_REPORT)], [recorder])
    if _LEAVE_REPORT in arguments and recorder.has_finished:
        write_report(OUTCOMES, recorder.outcomes)
        return 0
    return status


if __name__ == "__main__":
    with seldom_collecting():
        sys.exit(main(sys.argv[1:]))
