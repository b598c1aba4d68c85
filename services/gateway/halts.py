"""What people are told while guardian holds the bot still, or is itself silent."""

from shared.messages.base import Person
from shared.standing import Standing

GUARDIAN_IS_SILENT = (
    "Guardian is not answering. I still talk, but reminders, background work and daily backups "
    "are off. `metabot doctor` on the host says more."
)


def why_halted(standing: Standing, person: Person) -> str:
    if not person.is_owner:
        return "I have to stand still for now."
    if standing.parked:
        return "I am shut down until /restart."
    return "I am in EMERGENCY, and take only /status, /rollback, /restart and /shutdown."
