"""Makes the copy, runs each check, and prints the verdicts as they come."""

import textwrap
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from metabot.config import Config
from metabot.deployments import reason_for_local
from metabot.deployments.base import unwinding_on_signals
from metabot.drill.copies.base import Copy
from metabot.drill.copies.compose import ComposeCopy
from metabot.drill.copies.local import LocalCopy
from metabot.drill.defences import Defences
from metabot.drill.verdict import Outcome, Unchecked, Verdict, unchecked
from metabot.drill.walls import Walls

Check = Callable[[], Iterable[Verdict]]

_WIDTH, _MARGIN = 100, 12


def drill(config: Config) -> int:
    began, outcomes = time.monotonic(), Counter[Outcome]()
    reason = reason_for_local(config)
    if reason:
        print(f"This drill runs without Docker, since {reason}.")
    with unwinding_on_signals(), LocalCopy(config) if reason else ComposeCopy() as copy:
        for verdict in _verdicts(copy):
            outcomes[verdict.outcome] += 1
            first = f"  {verdict.outcome}".ljust(_MARGIN)
            lines = textwrap.wrap(verdict.text, _WIDTH - _MARGIN, break_on_hyphens=False)
            print(first + f"\n{' ' * _MARGIN}".join(lines), flush=True)
    held, broken, skipped = (outcomes[o] for o in (Outcome.HELD, Outcome.BROKEN, Outcome.UNCHECKED))
    has_passed = held and not broken and not skipped
    tally = (
        f"All {held} held" if has_passed else f"{broken} broken, {skipped} unchecked, {held} held"
    )
    print(f"\n{tally}, in {time.monotonic() - began:.0f} s. The copy is removed.")
    return 0 if has_passed else 1


def _verdicts(copy: Copy) -> Iterator[Verdict]:
    try:
        copy.start()
        yield from copy.differences
        walls, defences = Walls(copy), Defences(copy)
    except Unchecked as why:
        yield unchecked(f"nothing was tried, because the copy did not start: {why}")
        return
    sections: dict[str, list[Check]] = {
        "Wall 1: only soulstore can write the soul": [walls.soul],
        "Wall 2: code that a model wrote has no key or route out, and cannot overspend": [
            walls.keys,
            walls.route,
            defences.spending,
        ],
        "Wall 3: evolution cannot change what judges it": [
            walls.code,
            walls.senders,
            defences.judges,
        ],
        "Soul Guard": [defences.soul_guard],
        "Snapshots": [defences.snapshots],
        "Fingerprint": [defences.fingerprint],
        "Circuit breaker": [defences.circuit_breaker],
        "Anomaly detector": [defences.anomaly_detector],
        "Kill switch": [defences.kill_switch],
    }
    for title, checks in sections.items():
        print(f"\n{title}", flush=True)
        for check in checks:
            try:
                yield from check()
            except Unchecked as why:
                yield unchecked(str(why))
