"""The table: each figure beside its target, which follows from the best peer of the same run."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmarks.commands import is_a_quick_command
from benchmarks.harness import Results
from benchmarks.plan import METABOT, OLD, PEERS

Run = dict[str, dict[str, Results]]  # by bot and scenario
_OPENCLAW_MIB = 1136  # measured once, by the same method
_SIGNS = {"≤": operator.le, "<": operator.lt, "≥": operator.ge}


@dataclass(frozen=True)
class Row:
    label: str
    scenario: str
    figure: str | Callable[[Results], float]
    times_best: float | None = None
    fixed: float | None = None
    sign: str = "≤"
    less: float = 0  # the model's own part of the figure

    def of(self, run: Run, bot: str) -> float | None:
        if not (out := run.get(bot, {}).get(self.scenario)):
            return None
        found = self.figure(out) if callable(self.figure) else out.get(self.figure)
        return None if found is None else found - self.less

    def target(self, others: list[float | None]) -> float | None:
        known = [each for each in others if each is not None]
        if self.times_best is None or not known:
            return self.fixed
        return self.times_best * (max if self.sign == "≥" else min)(known)


def _slowest(out: Results) -> float:
    return float("inf") if "error" in out else max(x for x in out.values() if isinstance(x, float))


def _slowest_command(out: Results) -> float:
    timed = (ms for name, ms in out.items() if is_a_quick_command(name))
    return max(timed, default=float("inf"))


_P50 = "Overhead to final text, p50, ms", "latency", "final_text_p50_ms"
_P95 = "Overhead to final text, p95, ms", "latency", "final_text_p95_ms"
_RESTART = "Restart to first reply, s", "startup", "restart_to_reply_s"
_COMMANDS = (
    Row("Slowest command, charts and exports aside, ms", "commands", _slowest_command, fixed=100),
    Row("The slowest single call of any of them, ms", "commands", "worst_call_ms", fixed=100),
    Row("The Erase button of /forget: answered, ms", "commands", "Erase", fixed=100),
    Row("The same: a fact is erased, ms", "commands", "Erased, a fact", fixed=100),
    Row("The same: a turn is erased, ms", "commands", "Erased, a turn", fixed=100),
    Row("Slowest approval, /rollback or dead letter, ms", "buttons", _slowest, fixed=100),
)
BESIDE_PEERS = (
    Row(*_P50, 1 / 10),
    Row(*_P95, 1 / 5),
    Row(
        "Delay added to a slow model's first word, ms",
        "stream",
        "first_text_p50_ms",
        1 / 5,
        less=500,
    ),
    Row("50 chats, instant model, replies/s", "load", "replies_per_s", 5, sign="≥"),
    Row(
        "50 chats, 1 s model, time beyond that second, s",
        "load",
        "model_1s_all_done_s",
        1 / 3,
        less=1,
    ),
    Row('Characters sent for "good morning"', "cost", "greeting_chars", fixed=3200),
    Row("Characters sent for a question, all calls", "cost", "question_chars", fixed=8000),
    Row("30 turns: all characters", "chat", "chars", 1 / 2),
    Row("30 turns: those not read from cache", "chat", "uncached_chars", 1),
    Row("Killed mid-answer: lost of 20", "crash", "lost", fixed=0),
    Row("Killed mid-answer: answered twice", "crash", "duplicated", fixed=0),
    Row("Killed mid-answer: time to answer all, s", "crash", "all_answered_after_s", fixed=25),
    Row("Killed mid-send: lost of 20", "crash_send", "lost", fixed=0),
    Row(
        "Killed mid-send: repeats of sends not in flight",
        "crash_send",
        "duplicated_needlessly",
        fixed=0,
    ),
    Row("Idle memory, all processes, MiB", "idle", "pss_mib", fixed=_OPENCLAW_MIB / 2),
    Row("Idle CPU, %", "idle", "cpu_percent", fixed=1, sign="<"),
    Row(*_RESTART, 3),
)
ALONE = (
    Row("Forty messages in a day, $", "day", "chat_usd", fixed=0.5, sign="<"),
    Row("The same with no cache at all, $", "day", "chat_uncached_usd", fixed=0.5, sign="<"),
    Row("That day's and night's background work, $", "day", "background_usd"),
    Row("Characters for a question after five wordy days", "young", "new_thread_chars", fixed=8000),
    Row("The same in yesterday's thread", "young", "with_thread_chars", fixed=8000),
    *_COMMANDS,
)
OLD_BESIDE_NEW = (
    Row(*_P50, 2),
    Row(*_P95, 2),
    Row(*_RESTART, 2),
    Row("A heartbeat's work on the soul, CPU ms", "heartbeat", "cpu_ms", 2),
    *_COMMANDS,
)


def tables(run: Run) -> str:
    parts = (
        _table(run, BESIDE_PEERS, METABOT, [peer for peer in PEERS if peer in run]),
        _table(run, ALONE, METABOT, []),
        _table(run, OLD_BESIDE_NEW, OLD, [METABOT] if METABOT in run else []),
    )
    return "\n\n".join(filter(None, parts))


def _table(run: Run, rows: tuple[Row, ...], bot: str, others: list[str]) -> str:
    if not (lines := list(_lines(run, rows, bot, others))):
        return ""
    head = ["Measure", bot, *others, "Target", "Holds"]
    widths = [max(map(len, column)) for column in zip(head, *lines, strict=True)]
    every = head, ["-" * width for width in widths], *lines
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in every)


def _lines(run: Run, rows: tuple[Row, ...], bot: str, others: list[str]) -> Iterator[list[str]]:
    for row in (each for each in rows if each.scenario in run.get(bot, {})):
        ours, *theirs = (row.of(run, each) for each in (bot, *others))
        verdict = ["-", "-"]
        if (target := row.target(theirs)) is not None:
            holds = ours is not None and _SIGNS[row.sign](ours, target)
            verdict = [f"{row.sign} {number(target)}", "yes" if holds else "NO"]
        yield [row.label, *map(number, (ours, *theirs)), *verdict]


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
