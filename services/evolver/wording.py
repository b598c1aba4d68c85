"""How evolutions are put to the owner."""

from services.evolver.records import Evolution, State, Step
from shared.messages.base import Button
from shared.messages.evolution import APPROVE, REJECT

_SIGNS = {"running": "⏳", "held": "⏸", "passed": "✅", "warned": "⚠️", "failed": "❌"}
_GOAL_SHOWN, _NOTE_SHOWN, _FILES_SHOWN = 80, 200, 10
_RESULTS = (Step.CODE_GENERATION, Step.SYNTAX_VALIDATION, Step.SEMANTIC_VALIDATION, Step.TESTS)


def goal(evolution: Evolution) -> str:
    return _one_line(evolution.goal, _GOAL_SHOWN)


def board(evolution: Evolution) -> str:
    steps = (_step(evolution, step) for step in Step)
    return "\n".join([f"Evolution {evolution.number}: {goal(evolution)}", "", *steps])


def summary(evolution: Evolution) -> str:
    """With none of the model's words, so that the bot may remember it as its own."""
    about = "my own idea" if evolution.unasked else goal(evolution)
    return f"Evolution {evolution.number} ({about}): {evolution.state}"


def progress(evolution: Evolution) -> str:
    """A terminal shows no board, and in a chat it may have scrolled away."""
    if evolution.state is State.WAITING:
        return f"{summary(evolution)}. /evolutions {evolution.number} shows the offer."
    return "\n".join([summary(evolution), *(_step(evolution, s) for s in evolution.open_steps)])


def outcome(evolution: Evolution) -> str | None:
    number, why = evolution.number, _one_line(evolution.why, 2 * _NOTE_SHOWN)
    match evolution.state:
        case State.WAITING:
            return details(evolution)
        case State.LIVE:
            return f"Evolution {number} has passed its probation. /rollback still undoes it."
        case State.NO_CHANGE:
            return f"Evolution {number} changed nothing.{_account(evolution)}"
        case State.FAILED | State.STOPPED:
            return f"Evolution {number} {evolution.state}. {why}. My code is unchanged."
        case State.SET_ASIDE:
            return (
                f"I set evolution {number} ({goal(evolution)}) aside: {why}. "
                f"/evolutions {number} has its diff, and /evolve can build it again."
            )
    return None  # guardian tells of a rollback, and the owner knows of their own word


def details(evolution: Evolution) -> str:
    more = len(evolution.files[_FILES_SHOWN:])
    files = ", ".join(evolution.files[:_FILES_SHOWN]) + f" and {more} more" * bool(more)
    lines = [
        summary(evolution),
        f"Goal: {evolution.goal}\nWhy: {evolution.unasked.reason}" if evolution.unasked else "",
        _one_line(evolution.why, 2 * _NOTE_SHOWN),
        files and f"Files: {files}",
        *(_step(evolution, step) for step in _RESULTS if step in evolution.marks),
        f"Cost: ${evolution.usd:.2f}",
        evolution.digest and f"Diff: SHA-256 {evolution.digest}…",
    ]
    return "\n".join(filter(None, lines)) + _account(evolution)


def buttons(evolution: Evolution) -> tuple[Button, ...]:
    if evolution.state is not State.WAITING:
        return ()
    about = f"{evolution.number}:{evolution.digest}"
    return (
        Button(label="Approve", action=f"{APPROVE}:{about}"),
        Button(label="Reject", action=f"{REJECT}:{about}"),
    )


def _account(evolution: Evolution) -> str:
    words = " ".join(evolution.account.split())
    return f"\n\nThe model's own account, which no gate checks: “{words}”" if words else ""


def _step(evolution: Evolution, step: Step) -> str:
    if not (mark := evolution.marks.get(step)):
        return f"▫️ {step}. {step.title}"
    note = f": {_one_line(mark.note, _NOTE_SHOWN)}" if mark.note else ""
    return f"{_SIGNS[mark.status]} {step}. {step.title}{note}"


def _one_line(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 1]}…"
