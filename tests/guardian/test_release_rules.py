from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from services.guardian.rules.breaker import REST, Breaker
from services.guardian.rules.crew import GONE_AFTER, STALLED_AFTER, START_STRETCH, Crew
from services.guardian.rules.probation import MOST_MB, PROBATION, TURNS_TO_PROVE, Releases
from shared.messages.turns import Obstacle
from shared.releases import EVERY_WORKER, Death, Release, WorkerReport

NOW = datetime(2027, 3, 1, tzinfo=UTC)


def release(number, stock="stock"):
    return Release(id=f"r{number}", evolution=number, stock=stock, code=f"c{number}")


def report(instance="w1", code="", **fields):
    return WorkerReport(
        **{"instance": instance, "code": code, "is_ready": True, "rss_mb": 99} | fields
    )


def on_trial():
    releases = Releases()
    releases.adopt([release(1)], "stock", takes_new=True)
    return releases


def proven():
    releases = on_trial()
    releases.trial.rolled_out_at, releases.trial.passed_test_turn = NOW, True
    assert releases.review(NOW + PROBATION)
    for _ in range(TURNS_TO_PROVE):
        assert releases.trial
        releases.count_turn(None)
        releases.review(NOW + PROBATION)
    assert not releases.trial
    return releases


@given(st.lists(st.booleans(), max_size=15))
def test_the_breaker_is_open_exactly_after_three_failures_in_a_row(failed):
    breaker = Breaker()
    for number, has_failed in enumerate(failed):
        for _ in range(2):  # everything is delivered twice
            breaker.fail(str(number), NOW) if has_failed else breaker.succeed()
    assert bool(breaker.open_until(NOW)) == (failed[-3:] == [True] * 3)
    assert not breaker.open_until(NOW + REST)


def test_a_failed_trial_opens_the_breaker_again_and_a_clock_set_back_lengthens_nothing():
    breaker = Breaker()
    for name in "abc":
        breaker.fail(name, NOW)
    breaker.fail("the trial", NOW + REST)
    assert breaker.open_until(NOW + REST) == NOW + 2 * REST
    long_ago = NOW - timedelta(days=400)
    assert breaker.open_until(long_ago) == long_ago + REST


@given(st.lists(st.one_of(st.integers(0, 6), st.just("roll back")), max_size=20))
def test_nothing_that_was_rolled_back_runs_again_nor_anything_built_on_it(events):
    releases, lowest_bad = Releases(), 99
    for event in events:
        if event != "roll back":
            releases.adopt([release(n) for n in range(event)], "stock", takes_new=True)
        elif releases.live:
            lowest_bad = releases.roll_back("why").evolution
        assert all(each.evolution < lowest_bad for each in releases.line)


def test_a_new_release_needs_the_right_stock_and_a_calm_bot():
    releases = on_trial()
    releases.adopt([release(1), release(2)], "stock", takes_new=False)
    assert releases.line == [release(1)]
    releases.adopt([release(1)], "upgraded", takes_new=True)
    assert releases.line == []


def test_probation_needs_the_test_turn_as_well_as_time():
    releases = on_trial()
    releases.trial.rolled_out_at = NOW
    assert not releases.review(NOW + 10 * PROBATION)
    releases.trial.passed_test_turn = True
    assert not releases.review(NOW + PROBATION / 2)
    assert releases.review(NOW + PROBATION)


@given(st.lists(st.sampled_from([Obstacle.UNAVAILABLE, Obstacle.BUDGET, Obstacle.REFUSED, None])))
def test_the_models_troubles_are_not_the_releases(obstacles):
    releases = on_trial()
    assert not any(map(releases.count_turn, obstacles))
    assert not releases.count_turn(Obstacle.REJECTED)
    assert releases.count_turn(Obstacle.EMPTY)
    assert on_trial().count_turn(Obstacle.BROKEN)


def died(times, code="c1", how="crash"):
    return report(death=Death(code=code, how=how, in_a_row=times))


def test_a_start_that_a_busy_host_may_have_spoilt_is_tried_once_more():
    assert not on_trial().fault_in(died(1, how="start"))
    assert on_trial().fault_in(died(2, how="start"))


def test_one_death_ends_a_trial_and_three_end_a_proven_release():
    assert on_trial().fault_in(died(1))
    assert not on_trial().fault_in(died(3, code="older"))
    assert not proven().fault_in(died(2))
    assert proven().fault_in(died(3))
    assert on_trial().fault_in(report(code="c1", rss_mb=MOST_MB + 1))
    assert not on_trial().fault_in(report(code="", rss_mb=MOST_MB + 1))


@given(st.integers(1, 5), st.randoms())
def test_workers_restart_one_at_a_time_until_all_run_the_release(count, random):
    crew, workers = Crew(), {f"w{n}": report(f"w{n}") for n in range(count)}
    for each in workers.values():
        crew.hear(each)
    for _ in range(3 * count):
        crew.direct("new", 0.5)
        for name in random.sample(sorted(workers), count):
            if not workers[name].is_ready:
                workers[name] = report(name, "new")
            elif crew.switching == name and workers[name].code != "new":
                workers[name] = report(name, "new", is_ready=False)
            crew.hear(workers[name])
            assert sum(not each.is_ready for each in workers.values()) <= 1
    assert {each.code for each in workers.values()} == {"new"}
    assert crew.runs("new")


def test_a_worker_that_is_gone_or_declines_holds_nobody_up():
    crew = Crew()
    crew.hear(report("gone"))
    for _ in range(GONE_AFTER + 2):
        crew.hear(report("new", "c1"))
        crew.hear(report("older-image", declined="c1"))
        crew.direct("c1", 1)
    assert crew.runs("c1")


def test_a_worker_that_is_starting_gets_longer_but_not_for_ever():
    crew = Crew()
    crew.hear(report())
    crew.direct("c1", 0)
    for _ in range(START_STRETCH + 1):
        assert not crew.is_stalled
        crew.hear(report(code="c1", is_ready=False))
        crew.direct("c1", STALLED_AFTER)
    assert crew.is_stalled


def test_a_rollout_that_nobody_takes_up_stalls_and_a_rollback_waits_for_nobody():
    crew = Crew()
    for _ in range(STALLED_AFTER + 1):
        assert not crew.is_stalled
        crew.hear(report(declined="c1"))
        crew.direct("c1", 1)
    assert crew.is_stalled
    crew.hear(report(code="c1"))
    crew.hurry()
    crew.direct("", 1)
    assert crew.switching == EVERY_WORKER
