"""From fatigue and the hour to a state, and what that does to energy and mood."""

from datetime import datetime, timedelta
from typing import NamedTuple

from shared.standing import State

REST_AFTER = timedelta(minutes=30)
SMALL_HOURS = range(1, 6)
_TOO_BUSY_TO_REST = 0.3

MOODS = {
    State.NORMAL: "alert",
    State.THROTTLED: "busy",
    State.DRAINED: "worn out",
    State.RESTING: "relaxed",
    State.DORMANT: "sleepy",
}


class Thresholds(NamedTuple):
    """A state is left well below where it is entered, so that it does not flap."""

    throttle: float
    unthrottle: float
    drain: float
    rest: float


def thresholds(hour: int) -> Thresholds:
    if hour in SMALL_HOURS:
        return Thresholds(30, 20, 50, 15)
    return Thresholds(50, 35, 75, 30) if 6 <= hour < 22 else Thresholds(40, 25, 60, 20)


def next_state(
    state: State, fatigue: float, utilization: float, undisturbed: timedelta, local: datetime
) -> State:
    """One step a heartbeat. `undisturbed` is the time since a message, or since waking."""
    limits = thresholds(local.hour)
    is_idle = undisturbed > REST_AFTER and utilization <= _TOO_BUSY_TO_REST
    if is_idle and local.hour in SMALL_HOURS:
        return State.DORMANT
    match state:
        case State.DORMANT if local.hour not in SMALL_HOURS:
            return State.NORMAL
        case State.NORMAL | State.RESTING | State.DORMANT if fatigue >= limits.throttle:
            return State.THROTTLED
        case State.RESTING if utilization > _TOO_BUSY_TO_REST:
            return State.NORMAL
        case State.NORMAL if is_idle:
            return State.RESTING
        case State.THROTTLED if fatigue >= limits.drain:
            return State.DRAINED
        case State.THROTTLED if fatigue < limits.unthrottle:
            return State.NORMAL
        case State.DRAINED if fatigue < limits.rest and undisturbed >= timedelta(minutes=5):
            return State.RESTING
        case State.DRAINED if fatigue < limits.unthrottle:
            return State.THROTTLED
    return state


def energy_change(state: State, utilization: float, messages: int) -> float:
    """For one heartbeat. A night's sleep restores all of it."""
    if state.is_asleep:
        return 0.027 if state is State.DORMANT else 0.005
    return -(0.002 + 0.016 * utilization + 0.01 * min(messages, 3))
