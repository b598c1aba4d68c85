"""Measure metabot beside nanobot and Hermes, and print each figure with its target."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from benchmarks import plan
from benchmarks.harness import LAUNCHERS, Results, Settings
from benchmarks.history import OLD_SOUL_DAYS, write_history
from benchmarks.targets import Run, number, tables

_ROOT = Path(__file__).parent.parent
_LOOPBACK_ONLY = "unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"
_AT_ONCE = 6
_OPTIONS = {
    "timeout": "seconds allowed for a start, an answer or a burst",
    "samples": "questions in the latency scenario",
    "gap": "seconds between an answer and the next question",
    "idle": "seconds to settle, and again to measure, in the idle scenario",
    "recovery": "seconds allowed for answers after a crash",
    "turns": "turns in the soul of the bot `old`",
}


def main() -> int:
    args, began = _arguments(), time.monotonic()
    settings = Settings(**{option: getattr(args, option) for option in _OPTIONS})
    jobs = [(bot, name) for name in args.only for bot in args.bots if name in plan.SCENARIOS[bot]]
    if not jobs:
        sys.exit("None of those scenarios is for those bots.")
    bots = {bot for bot, _ in jobs}
    for peer in bots.intersection(plan.PEERS):
        _prepare(peer)
    root = Path(tempfile.mkdtemp(prefix="bench-"))
    run: Run = {bot: {} for bot in args.bots}

    def do(job: tuple[str, str]) -> None:
        run[job[0]][job[1]] = _measure(*job, settings, root, args.keep)

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        shared = pool.map(do, [job for job in reversed(jobs) if plan.only_counts(*job)])
        if plan.OLD in bots:
            write_history(root / plan.OLD_SOUL, OLD_SOUL_DAYS, settings.turns)
        list(shared)
    for job in jobs:
        if not plan.only_counts(*job):
            do(job)
    print(f"\n{tables(run)}\n\nThat took {(time.monotonic() - began) / 60:.1f} minutes.")
    if args.json:
        args.json.write_text(json.dumps({"settings": asdict(settings), "results": run}, indent=2))
    failed = any("error" in out for outs in run.values() for out in outs.values())
    if failed or args.keep:
        print(f"The logs are in {root}")
    else:
        shutil.rmtree(root)
    return int(failed)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("make bench ARGS=", description=__doc__)
    bots, scenarios = list(plan.SCENARIOS), plan.SCENARIOS[plan.METABOT]
    old = "`old` is metabot on a soul of three years"
    parser.add_argument("--bots", nargs="+", choices=bots, default=bots, help=old)
    parser.add_argument("--only", nargs="+", choices=scenarios, default=scenarios)
    parser.add_argument("--json", type=Path, help="write every figure here")
    parser.add_argument("--keep", action="store_true", help="keep the logs and data folders")
    for option, text in _OPTIONS.items():
        kind, default = Settings.__annotations__[option], getattr(Settings, option)
        parser.add_argument(f"--{option}", type=kind, default=default, help=f"{text} ({default})")
    args = parser.parse_args()
    if args.samples < 1:
        parser.error("--samples must be at least 1")
    args.bots, args.only = dict.fromkeys(args.bots), dict.fromkeys(args.only)
    return args


def _prepare(peer: str) -> None:
    if not shutil.which("unshare") or subprocess.run([*_LOOPBACK_ONLY, "true"]).returncode:
        sys.exit("The peers run only without a network, which takes `unshare -rn` and `ip`.")
    variable = f"{peer.upper()}_DIR"
    folder = Path(os.environ.get(variable) or _ROOT / ".tools" / peer).resolve()
    os.environ[variable] = str(folder)
    if subprocess.run([LAUNCHERS / "install", peer, folder]).returncode:
        sys.exit(f"Could not install {peer}.")


def _measure(bot: str, scenario: str, settings: Settings, root: Path, keep: bool) -> Results:
    (folder := root / f"{bot}-{scenario}").mkdir()
    command = [sys.executable, "-m", "benchmarks.measure", bot, scenario, str(folder)]
    wrapper, began, load = _LOOPBACK_ONLY * (bot in plan.PEERS), time.monotonic(), os.getloadavg()
    with (folder / "measure.log").open("wb") as log:
        whole = [*wrapper, *command, json.dumps(asdict(settings))]
        crashed = subprocess.run(whole, cwd=_ROOT, stdout=log, stderr=log).returncode
    out = (
        {"error": "see measure.log"} if crashed else json.loads((folder / plan.RESULTS).read_text())
    )
    shown = (f"{k}={number(v) if isinstance(v, float) else v}" for k, v in out.items())
    took = f"{time.monotonic() - began:.0f} s, load {load[0]:.1f}"
    print(f"{bot} {scenario} ({took}): {', '.join(shown)}", flush=True)
    if not keep and "error" not in out:
        shutil.rmtree(folder / "data", ignore_errors=True)
    return out


if __name__ == "__main__":
    sys.exit(main())
