"""The benchmark's own wiring. No test here asserts a time."""

import json
import subprocess
import sys

from benchmarks import commands
from benchmarks.targets import tables
from shared.built_in import TOOLS


def test_a_short_run_measures_the_real_bot(tmp_path):
    short = "--bots", "metabot", "--only", "latency", "--samples", "2", "--gap", "0"
    command = [sys.executable, "-m", "benchmarks", *short, "--json", tmp_path / "run.json"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    figures = json.loads((tmp_path / "run.json").read_text())["results"]["metabot"]["latency"]
    assert 0 < figures["first_text_p50_ms"] <= figures["final_text_p95_ms"]
    assert "refused" not in figures
    assert "Overhead to final text, p50" in printed


def test_a_target_follows_from_the_best_peer_and_a_missing_figure_fails():
    def bot(overhead, rate):
        return {"latency": {"final_text_p50_ms": overhead}, "load": {"replies_per_s": rate}}

    ours = bot(25, 45) | {"crash": {"error": "the bot exited"}}
    printed = tables({"metabot": ours, "nanobot": bot(300, 9), "hermes": bot(400, 10)})
    rows = {cells[0]: cells[1:] for cells in map(cells_of, printed.splitlines())}
    assert rows["Overhead to final text, p50, ms"] == ["25", "300", "400", "≤ 30", "yes"]
    assert rows["50 chats, instant model, replies/s"][-2:] == ["≥ 50", "NO"]
    assert rows["Killed mid-answer: lost of 20"][-1] == "NO"


def test_every_tool_is_timed():
    assert {call.tool for call in commands.TOOL_CALLS.values()} == TOOLS - commands.RUN_BY_ANTHROPIC


def cells_of(line):
    return [cell.strip() for cell in line.strip("|").split("|")]
