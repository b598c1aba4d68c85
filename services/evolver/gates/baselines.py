"""How the tests ended on the last few trees. Losing it costs one run."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from services.evolver.gates.reports import OUTCOMES, Outcomes
from shared.files import replace_file
from shared.shell import Tree, digest_of

KEPT = 8


class Baselines:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, tree: Tree) -> Outcomes | None:
        with suppress(OSError, ValidationError):
            outcomes = OUTCOMES.validate_json(self._path(tree).read_bytes())
            self._path(tree).touch()  # the running code's must outlast those of declined changes
            return outcomes
        return None

    def put(self, tree: Tree, outcomes: Outcomes) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            replace_file(self._path(tree), OUTCOMES.dump_json(outcomes))
            by_age = sorted(self._folder.glob("*.baseline"), key=lambda path: path.stat().st_mtime)
            for path in by_age[:-KEPT]:
                path.unlink()

    def _path(self, tree: Tree) -> Path:
        return self._folder / f"{digest_of(tree)}.baseline"
