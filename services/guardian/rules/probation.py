"""Which release runs, and whether it has earned that."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pydantic import BaseModel

from shared.messages.turns import Obstacle
from shared.releases import Death, Release, WorkerReport

PROBATION = timedelta(minutes=5)
TURNS_TO_PROVE = 10  # a night may pass without one, so these count after the probation too
MOST_MB = 400  # below the kill switch's first threshold
DEATHS_OF_A_PROVEN_RELEASE = 3
FAILED_STARTS = 2  # a busy host can spoil one, and bad code spoils them all
_ROLLBACKS_REMEMBERED = 50

# The model can cause the lighter ones too, so it takes two of those. The rest are not the code's.
_BLAME = {Obstacle.BROKEN: 2, Obstacle.DEADLINE: 2, Obstacle.REJECTED: 1, Obstacle.EMPTY: 1}
_TOO_MUCH_BLAME = 2
_DEATHS = {
    "start": "a worker failed to start on it",
    "crash": "a worker crashed on it",
    "hang": "a worker hung on it",
    "memory": "a worker took too much memory on it",
}


class Trial(BaseModel):
    rolled_out_at: datetime | None = None
    passed_test_turn: bool = False
    on_probation: bool = True
    answered: int = 0
    blame: int = 0


class Releases(BaseModel):
    line: list[Release] = []  # each is built on the one before, and the last one runs
    trials: dict[str, Trial] = {}
    rolled_back: dict[str, str] = {}

    @property
    def live(self) -> Release | None:
        return self.line[-1] if self.line else None

    @property
    def code(self) -> str:
        return self.live.code if self.live else ""

    @property
    def trial(self) -> Trial | None:
        return self.trials.get(self.live.id) if self.live else None

    def adopt(self, offered: Sequence[Release], stock: str, *, takes_new: bool) -> None:
        """Nothing that was rolled back comes back, nor anything that was built on it."""
        known, line = {release.id for release in self.line}, []
        for release in offered:
            if release.id in self.rolled_back or release.stock != stock:
                break
            line.append(release)
        if not takes_new:
            line = [release for release in line if release.id in known]
        self.line = line
        self.trials = {
            release.id: self.trials.get(release.id, Trial())
            for release in line
            if release.id in self.trials or release.id not in known
        }

    def roll_back(self, why: str) -> Release:
        release = self.line.pop()
        self.trials.pop(release.id, None)
        latest = [*self.rolled_back.items(), (release.id, why)]
        self.rolled_back = dict(latest[-_ROLLBACKS_REMEMBERED:])
        return release

    def fault_in(self, report: WorkerReport) -> str | None:
        """A release that changes only plugins is not blamed for the stock code."""
        if not self.code:
            return None
        death = report.death
        if death and death.code == self.code and death.in_a_row >= self._fatal_count(death):
            return _DEATHS[death.how]
        if self.trial and report.code == self.code and report.rss_mb > MOST_MB:
            return _DEATHS["memory"]
        return None

    def count_turn(self, obstacle: Obstacle | None) -> bool:
        """Whether the release has now failed too many."""
        if not (trial := self.trial):
            return False
        trial.answered += obstacle is None
        trial.blame += _BLAME.get(obstacle, 0) if obstacle else 0
        return trial.blame >= _TOO_MUCH_BLAME

    def review(self, now: datetime) -> bool:
        """Whether the probation has just ended well."""
        if not self.live or not (trial := self.trial) or not trial.rolled_out_at:
            return False
        if trial.on_probation:
            is_over = trial.passed_test_turn and abs(now - trial.rolled_out_at) >= PROBATION
            trial.on_probation = not is_over
            return is_over
        if trial.answered >= TURNS_TO_PROVE:
            del self.trials[self.live.id]
        return False

    def _fatal_count(self, death: Death) -> int:
        if not self.trial:
            return DEATHS_OF_A_PROVEN_RELEASE
        return FAILED_STARTS if death.how == "start" else 1
