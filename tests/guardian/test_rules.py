from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.guardian.rules.anomaly import FLOORS, Baselines, z_score
from services.guardian.rules.fatigue import fatigue
from services.guardian.rules.kill_switch import KillSwitch
from services.guardian.rules.lifecycle import next_state, thresholds
from services.guardian.rules.roll import ABSENT_AFTER, SILENT_AFTER, Roll
from services.guardian.rules.timing import Job
from services.soulstore.workload import trend
from shared.messages.guardian import Pulse
from shared.messages.schedule import Daily, Once, SetJob
from shared.soul_format.workload import label, percentile
from shared.standing import Level, Standing, State
from shared.streams import COGNITION, GATEWAY, SERVERS

NOW = datetime(2027, 3, 1, 12, tzinfo=UTC)
BEAT = timedelta(minutes=5)
QUIET = dict.fromkeys(FLOORS, 0.0)
shares = st.floats(0, 1)


def test_fatigue_weighs_its_three_parts_as_specified():
    assert [fatigue([1], [0], 0), fatigue([0], [99], 0), fatigue([0], [0], 99)] == [40, 30, 30]
    assert fatigue([1, 0, 0, 0, 0, 0, 0], [0], 0) == 0


@given(st.lists(shares, min_size=1), st.lists(st.floats(-999, 999), min_size=1), st.floats(0, 999))
def test_fatigue_stays_between_0_and_100(utilization, growth, activity):
    assert 0 <= fatigue(utilization, growth, activity) <= 100


def test_a_sample_is_scored_before_it_joins_and_only_after_six():
    assert z_score([1, 2, 3, 4, 5], 100) == 0
    assert z_score([1, 1, 1, 3, 3, 3], 5) == pytest.approx(3 / 1.2**0.5)
    baselines = Baselines()
    for _ in range(6):
        baselines.admit(QUIET)
    assert baselines.admit(QUIET | {"utilization": 0.9}) == ["utilization"]


@given(st.lists(shares, max_size=60))
def test_nothing_under_its_floor_is_an_anomaly(series):
    baselines = Baselines()
    for share in series:
        assert baselines.admit({name: floor * share for name, floor in FLOORS.items()}) == []
    assert all(len(window) <= 30 for window in baselines.windows.values())


@given(st.lists(st.integers(0, 400), max_size=25))
def test_it_restricts_exactly_at_five_failures_in_ten_minutes(gaps):
    switch, times = KillSwitch(), []
    for number, gap in enumerate(gaps):
        times.append((times or [0])[-1] + gap)
        for _ in range(2):
            switch.fail(str(number), "x", NOW + timedelta(seconds=times[-1]))
    crowded = any(b - a < 600 for a, b in zip(times, times[4:], strict=False))
    assert (switch.level is Level.RESTRICTED) == crowded


@given(st.lists(st.sampled_from([100, 600, 800]), max_size=30))
def test_a_level_falls_one_step_and_only_after_its_clean_heartbeats(sizes):
    switch = KillSwitch()
    for number, size in enumerate(sizes):
        before = switch.level
        switch.weigh("worker", size)
        switch.beat(NOW + number * BEAT, size)
        assert size <= 768 or switch.level is Level.EMERGENCY
        assert size <= 512 or switch.level is not Level.NORMAL
        if before is Level.EMERGENCY and switch.level is not before:
            assert switch.level is Level.RESTRICTED
            assert max(sizes[number - 2 : number + 1]) <= 768
        if before is Level.RESTRICTED and switch.level is Level.NORMAL:
            assert sizes[number - 5 : number + 1] == [100] * 6


@given(st.sampled_from(State), st.floats(0, 100), shares, st.integers(0, 23), st.integers(0, 99))
def test_a_steady_load_never_makes_the_state_flap(state, tiredness, utilization, hour, minutes):
    seen = [state]
    for _ in range(6):
        idle, local = timedelta(minutes=minutes), NOW.replace(hour=hour)
        seen.append(next_state(seen[-1], tiredness, utilization, idle, local))
    assert seen[-1] is seen[-2]


@pytest.mark.parametrize("hour", [3, 12, 23])
def test_a_state_is_left_lower_than_it_is_entered(hour):
    def step(state, tiredness):
        return next_state(state, tiredness, 0.5, timedelta(0), NOW.replace(hour=hour))

    limits = thresholds(hour)
    assert step(State.NORMAL, limits.throttle) is State.THROTTLED
    assert step(State.THROTTLED, limits.unthrottle) is State.THROTTLED
    assert step(State.THROTTLED, limits.drain) is State.DRAINED
    assert step(State.DRAINED, limits.unthrottle) is State.DRAINED
    assert step(State.DRAINED, 0) is State.THROTTLED


def test_throttled_explores_no_more_and_drained_starts_nothing():
    def starts(state):
        return [Standing(state=state).starts_background(exploring=e) for e in (False, True)]

    assert starts(State.NORMAL) == [True, True]
    assert starts(State.THROTTLED) == [True, False]
    assert starts(State.DRAINED) == [False, False]
    assert Standing(state=State.DRAINED).continues_background


def firings(when, moments):
    job, fired = Job(order=SetJob(name="job", when=when), since=NOW), []
    for local in moments:
        if due := job.due(local):
            job.mark(due[0])
            fired.append(due)
    return fired


zones = st.sampled_from(["America/Los_Angeles", "Asia/Taipei", "Australia/Lord_Howe"]).map(ZoneInfo)


@pytest.mark.parametrize("at", [time(1, 30), time(2, 30), time(17)])
def test_a_daily_job_fires_once_a_day_through_both_clock_changes(at):
    zone = ZoneInfo("America/Los_Angeles")
    hours = ((NOW + timedelta(minutes=30 * n)).astimezone(zone) for n in range(48 * 300))
    fired = firings(Daily(at=at), hours)
    assert len({day for day, _ in fired}) == len(fired) == 300
    assert sum(due.astimezone(zone).time() != at for _, due in fired) == (at == time(2, 30))


@given(st.times(), st.lists(st.tuples(st.integers(-200, 500), zones), max_size=40))
def test_no_jump_of_the_clock_or_the_zone_fires_a_day_twice(at, jumps):
    moments = [(NOW + timedelta(hours=hours)).astimezone(zone) for hours, zone in jumps]
    days = [day for day, _ in firings(Daily(at=at), moments)]
    assert len(days) == len(set(days))
    assert len(firings(Once(at=NOW), moments)) == any(hours >= 0 for hours, _ in jumps)


def test_what_was_missed_fires_once_and_says_when_it_was_due():
    late = NOW + timedelta(days=9)
    assert firings(Daily(at=time(9)), [NOW, late, late]) == [("2027-03-10", late.replace(hour=9))]


def pulse(instance, run="a", **figures):
    usual = {"busy_seconds": 0, "wall_seconds": 500, "handled": 0, "people": 0, "rss_mb": 100}
    return Pulse(instance=instance, run=run, **usual | figures)


def test_silence_is_noticed_within_30_seconds_and_absence_later():
    roll = Roll()
    roll.hear(COGNITION, pulse("3f2a"))
    missing = [roll.call() for _ in range(ABSENT_AFTER)]
    assert SILENT_AFTER * 5 < 30
    assert missing[SILENT_AFTER - 2 : SILENT_AFTER] == [set(), {"cognition 3f2a"}]
    assert len(missing[-1]) == len(SERVERS)


def test_a_crash_loop_counts_as_silence_until_a_run_is_steady():
    roll = Roll()
    for run in "abcd":
        assert "gateway" not in roll.call()
        roll.hear(GATEWAY, pulse("gateway", run=run, wall_seconds=0))
    assert "gateway" in roll.call()
    roll.hear(GATEWAY, pulse("gateway", run="d", wall_seconds=60))
    assert "gateway" not in roll.call()


def test_a_reading_is_the_worst_instances_and_a_restart_is_no_growth():
    roll = Roll()
    roll.hear(GATEWAY, pulse("gateway", people=70))
    roll.hear(COGNITION, pulse("one"))
    roll.hear(GATEWAY, pulse("gateway", people=73, busy_seconds=50, wall_seconds=600, rss_mb=105))
    roll.hear(COGNITION, pulse("one", run="b", wall_seconds=0, rss_mb=40))
    roll.hear(COGNITION, pulse("one", run="b", wall_seconds=100, rss_mb=140, people=99))
    reading = roll.take_reading(NOW.date())
    assert (reading.utilization, reading.growth_mb, reading.rss_mb, reading.messages) == (
        0.5,
        5,
        140,
        3,
    )


def test_percentiles_labels_and_the_trend_follow_the_specification():
    assert [percentile(range(1, 21), share) for share in (0.5, 0.95)] == [10, 19]
    assert [label(p) for p in (0.19, 0.2, 0.4, 0.6)] == ["light", "normal", "heavy", "burst"]
    today = date(2027, 3, 1)
    for recent, expected in [
        (0.56, "rising"),
        (0.54, "steady"),
        (0.46, "steady"),
        (0.44, "falling"),
    ]:
        p95 = {today - timedelta(days=n): recent if n <= 3 else 0.5 for n in range(1, 40)}
        assert trend.trend(p95, today) == expected
    assert [week.start.day for week in trend.history(p95, today)] == [1, 8, 15, 22]
    assert trend.summary({}, today) == ""
