"""`python -m services.sandbox.plugins.check`."""

import subprocess
import sys

from services.sandbox.plugins import check
from services.sandbox.runner import Job
from shared.shell import ROOT, stock_tree
from tests.stories.plugging import HEAD, saying


def test_the_check_names_what_is_wrong(tmp_path):
    tool = f"{HEAD}@tool('t', 'T.')\n"
    cases = {
        "import nowhere": "line 1: ModuleNotFoundError",
        "raise SystemExit": "line 1: SystemExit",
        "import os; os._exit(0)": "without an answer",
        "": "offers nothing",
        "x = 1".encode("utf-16").decode("latin-1"): "save it as UTF-8",
        saying("Dice!", ""): "the name 'Dice!' must be",
        saying("d", "").replace("Says a thing", r"a\nb"): "must be one line",
        saying("d", "").replace("Says a thing", "x" * 101): "at most 100",
        saying("d", "") * 2: "offers /d twice",
        saying("d", "").replace("def ", "async def "): "not async",
        saying("d", "").replace("(call)", "()"): "one parameter",
        saying("help", ""): "/help is built in",
        saying("taken", ""): "/taken is taken by the plugin zebra",
        f"{tool}def t(call, x: dict): ...": "the parameter x must be",
        f"{tool}def t(x: int): ...": "must be the Call",
        f"{tool}def t(call, x: Literal[1]): ...": "its choices",
    }
    (tmp_path / "zebra.py").write_text(saying("taken", ""))
    paths = [tmp_path / f"p{number}.py" for number in range(len(cases))]
    for path, code in zip(paths, cases, strict=True):
        path.write_text(code, encoding="latin-1")
    for problem, expected in zip(check.problems(paths), cases.values(), strict=True):
        assert expected in problem


async def test_in_a_job_the_check_allows_only_the_imports_that_a_call_has(runner):
    files = {
        "plugins/fine.py": saying("fine", ""),
        "plugins/leans.py": "import plugins.fine",
        "plugins/reaches.py": "import services",
    }
    tree = stock_tree() | {name: code.encode() for name, code in files.items()}
    result = await runner.run(Job(("python", "-m", check.__name__, *files), tree, seconds=60))
    assert result.status == 1
    assert [line.partition(": No module")[0] for line in result.output.splitlines()] == [
        "plugins/leans.py: line 1: ModuleNotFoundError",
        "plugins/reaches.py: line 1: ModuleNotFoundError",
    ]


def test_the_check_passes_the_stock_plugins_and_the_manuals(tmp_path):
    def run(*paths):
        command = [sys.executable, "-m", check.__name__, *paths]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    manual = (ROOT / "docs/plugins.md").read_text()
    (tmp_path / "water.py").write_text(manual.split("```python\n")[1].partition("```")[0])
    assert run(*ROOT.glob("plugins/*.py"), tmp_path / "water.py").returncode == 0
    missing = run("plugins/missing.py")
    assert missing.returncode == 1
    assert missing.stdout.startswith("plugins/missing.py: it cannot be read")
