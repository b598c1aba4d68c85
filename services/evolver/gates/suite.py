"""The tests gate: what passed before the change passes after it, and so does what is new."""

import asyncio
from collections.abc import Mapping

from services.evolver.gates.baselines import Baselines
from services.evolver.gates.finding import Finding, failed, ran_out_of_memory, unfinished
from services.evolver.gates.reports import OUTCOMES, Outcomes, read_report
from services.evolver.jobs import NoSandbox, Run, run_watched
from shared.messages.sandbox import JobResult
from shared.shell import ROOT, Tree, is_test

TEST_COMMAND = ("python", "-m", "services.evolver.gates.in_job.suite")  # takes pytest's arguments

_FOLDER = "tests/"
_NAMED = 10


class Suite:
    def __init__(self, run: Run, baselines: Baselines) -> None:
        self._run, self._baselines = run, baselines
        self._measuring = asyncio.Lock()

    async def baseline(self, tree: Tree) -> Outcomes:
        async with self._measuring:
            return self._baselines.get(tree) or await self._measure(tree)

    async def judge(self, before: Tree, after: Tree) -> Finding:
        baseline = await self.baseline(before)
        finding, faults = await self._compare(before, after, baseline)
        # An earlier evolution's test may have gone bad by itself, as one that names a date does.
        # On the word of an old baseline it would stop every change from then on.
        if faults and all(test in baseline and not _is_shipped(test) for test in faults):
            fresh = await self._measure(before)
            if fresh != baseline:
                finding, _ = await self._compare(before, after, fresh)
        return finding

    async def _measure(self, tree: Tree) -> Outcomes:
        result, outcomes = await self._test(tree)
        if outcomes is None:
            raise NoSandbox(unfinished(result, "the test run before the change").summary)
        for test, outcome in outcomes.items():
            # To excuse these would be to judge the change by a part of the suite, unnoticed.
            if outcome in ("failed", "not run") and _is_shipped(test):
                raise NoSandbox(f"{_file(test)} does not pass even before the change")
        if "passed" in outcomes.values():
            self._baselines.put(tree, outcomes)
        return outcomes

    async def _compare(
        self, before: Tree, after: Tree, baseline: Outcomes
    ) -> tuple[Finding, Mapping[str, str]]:
        if "passed" not in baseline.values():
            return failed("no test passed before the change, so none can vouch for it", ""), {}
        code = {path: content for path, content in after.items() if not path.startswith(_FOLDER)}
        earlier = {path: content for path, content in before.items() if path.startswith(_FOLDER)}
        # First without the new tests, which could patch the earlier ones. Then all together, as
        # they will run for the next change.
        trees = [code | earlier] if code | earlier == after else [code | earlier, after]
        excused = {test for test, outcome in baseline.items() if outcome != "passed"}
        for tree in trees:
            result, outcomes = await self._test(tree, f"--maxfail={len(excused) + 1}")
            if outcomes is None:
                return unfinished(result, "the test run"), {}
            ended = dict.fromkeys(baseline, "missing") | outcomes
            if faults := {
                t: how for t, how in ended.items() if how != "passed" and t not in excused
            }:
                # The run stops at a failure, so the tests that it did not reach say nothing.
                faults = {test: how for test, how in faults.items() if how == "failed"} or faults
                return _refusal(faults, before, result), faults
        assert outcomes is not None
        passed = [test for test, outcome in outcomes.items() if outcome == "passed"]
        if empty := set(filter(is_test, after)) - set(before) - set(map(_file, passed)):
            return failed("a new test file holds no test", f"No test in {', '.join(empty)}."), {}
        self._baselines.put(after, outcomes)
        new = sum(test not in baseline for test in passed)
        return Finding(True, f"{len(passed)} passed" + (f", {new} of them new" if new else "")), {}

    async def _test(self, tree: Tree, *options: str) -> tuple[JobResult, Outcomes | None]:
        result = await run_watched(self._run, tree, [*TEST_COMMAND, "--leave-report", *options])
        return result, read_report(result, OUTCOMES)


def _refusal(faults: Mapping[str, str], before: Tree, result: JobResult) -> Finding:
    test, how = next(iter(faults.items()))
    which = "an earlier test" if _file(test) in before else "a new test"
    failure = "took too much memory" if ran_out_of_memory(result) else "fails"
    verb = {"failed": failure, "skipped": "was skipped"}.get(how, "did not run")
    lines = [f"{how}: {test}" for test, how in faults.items()][:_NAMED]
    rule = "Every test has to run and pass. Earlier tests run first, without the new test files."
    return failed(f"{which} {verb}", "\n".join([rule, *lines, "", result.output]))


def _file(test: str) -> str:
    return test.partition("::")[0]


def _is_shipped(test: str) -> bool:
    return is_test(_file(test)) and (ROOT / _file(test)).exists()
