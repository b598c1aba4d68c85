"""Who may say what to whom. The ACLs, the consumer groups and the docs come from these tables.

A stream has one producer, so a message's sender is the stream that it came on.
"""

from dataclasses import dataclass
from enum import StrEnum

from shared.messages import (
    agents,
    backups,
    chat,
    companionship,
    evolution,
    guardian,
    integrity,
    mcp,
    media,
    memory,
    plugins,
    proposals,
    reflection,
    reminders,
    sandbox,
    schedule,
    skills,
    soul,
    spend,
    turns,
    workspace,
)
from shared.messages.base import Message, Notice
from shared.profile import CHARACTER_KEY, PROFILE_KEY
from shared.releases import RELEASE_KEYS, WIPE_MARK_KEY, WORKERS_KEY
from shared.standing import STANDING_KEY
from shared.tickets import JOURNAL_KEYS
from shared.transit import files_of


class Service(StrEnum):
    GATEWAY = "gateway"
    COGNITION = "cognition"
    SOULSTORE = "soulstore"
    EGRESS = "egress"
    GUARDIAN = "guardian"
    EVOLVER = "evolver"
    SANDBOX = "sandbox"
    TERMINAL = "terminal"  # `metabot chat`, which speaks as the owner


@dataclass(frozen=True)
class Stream:
    name: str
    producer: Service
    consumer: Service
    carries: tuple[type[Message], ...]
    answered: bool = False  # the producer may wait for a reply
    keep: int | None = None  # for news that goes stale: only so many entries wait

    @property
    def has_many_consumers(self) -> bool:
        return self.consumer is Service.COGNITION

    def reply_key(self, question: str) -> str:
        return f"reply:{self.name}:{question}"


@dataclass(frozen=True)
class Keys:
    pattern: str
    writer: Service
    readers: tuple[Service, ...] = ()
    taken: bool = False  # a reader deletes the key when it is done with it


GATEWAY, COGNITION, SOULSTORE, EGRESS, GUARDIAN, EVOLVER, SANDBOX, TERMINAL = Service
SERVERS = tuple(service for service in Service if service is not TERMINAL)

UPDATES = Stream("updates", GATEWAY, GATEWAY, (chat.TelegramUpdate,))
OUTBOX = Stream("outbox", GATEWAY, GATEWAY, (chat.Outgoing,))
GATEWAY_NOTICES = Stream("gateway.notices", GATEWAY, GATEWAY, (Notice,))
KEYBOARD = Stream("keyboard", TERMINAL, GATEWAY, (chat.Typed,))
SCREEN = Stream("screen", GATEWAY, TERMINAL, (chat.Shown,))
TURNS = Stream(
    "turns",
    GATEWAY,
    COGNITION,
    (turns.TakeTurn, turns.DescribeContext, companionship.Translate),
    answered=True,
)
ANSWERS = Stream("answers", COGNITION, GATEWAY, (turns.Progress, turns.Answer, turns.Unanswered))
PROPOSALS = Stream("proposals", COGNITION, GATEWAY, proposals.KINDS, answered=True)
SOUL_COMMANDS = Stream(
    "soul.commands",
    GATEWAY,
    SOULSTORE,
    (
        soul.RecordExchange,
        soul.CorrectMessage,
        soul.StartThread,
        soul.Pair,
        soul.SetAccess,
        soul.SetGroup,
        soul.MoveGroup,
        soul.PinTier,
        soul.SetBudget,
        soul.SetZone,
        soul.SetReachingOut,
        *reminders.COMMANDS,
        *memory.COMMANDS,
        *integrity.COMMANDS,
        *backups.COMMANDS,
        *skills.COMMANDS,
        *agents.COMMANDS,
        *reflection.COMMANDS,
        *companionship.COMMANDS,
    ),
    answered=True,
)
SOUL_REQUESTS = Stream(
    "soul.requests",
    COGNITION,
    SOULSTORE,
    (
        soul.GetContext,
        memory.Recall,
        memory.Note,
        skills.ReadSkill,
        agents.ReadAgent,
        *reminders.REQUESTS,
    ),
    answered=True,
)
SOUL_NOTICES = Stream("soul.notices", SOULSTORE, GATEWAY, (Notice,))
OVERTURES = Stream("soul.overtures", SOULSTORE, GATEWAY, (companionship.Overture,))
SOUL_REMINDERS = Stream(
    "soul.reminders", SOULSTORE, GATEWAY, (reminders.Confirmation, reminders.ReminderDue)
)
SPEND_COMMANDS = Stream(
    "spend.commands",
    GATEWAY,
    EGRESS,
    (spend.ReportSpend, spend.RaiseCap, spend.ResetCap),
    answered=True,
)
SPEND_NOTICES = Stream("spend.notices", EGRESS, GATEWAY, (Notice,))
ORDERS = Stream(
    "orders",
    GATEWAY,
    GUARDIAN,
    (guardian.Control, guardian.GetStatus, guardian.DrawVitals),
    answered=True,
)
TERMINAL_QUESTIONS = Stream("questions", TERMINAL, GUARDIAN, (guardian.GetStatus,), answered=True)
GUARDIAN_NOTICES = Stream("guardian.notices", GUARDIAN, GATEWAY, (Notice,))
SOUL_JOBS = Stream(
    "soul.jobs",
    SOULSTORE,
    GUARDIAN,
    (schedule.SetJob, schedule.CancelJob, schedule.OpenTicket, schedule.CloseTicket),
    answered=True,
)
DUTIES = Stream(
    "duties",
    SOULSTORE,
    COGNITION,
    (
        agents.DoStep,
        *reflection.ORDERS,
        *companionship.ORDERS,
    ),
    answered=True,
)
DUTY_COSTS = Stream("duty.costs", SOULSTORE, EGRESS, (evolution.ReportTicket,), answered=True)
SOUL_CHORES = Stream(
    "soul.chores",
    GUARDIAN,
    SOULSTORE,
    (
        guardian.RecordHeartbeat,
        guardian.SetMood,
        guardian.SnapshotNow,
        guardian.JobDue,
        guardian.WantJobs,
    ),
    answered=True,
)
GOALS = Stream("goals", GATEWAY, EVOLVER, evolution.COMMANDS, answered=True)
SOUL_GOALS = Stream("soul.goals", SOULSTORE, EVOLVER, (evolution.SuggestGoal,))
EVOLVER_NOTICES = Stream("evolver.notices", EVOLVER, GATEWAY, (Notice,))
CLEARANCES = Stream(
    "clearances",
    EVOLVER,
    GUARDIAN,
    (
        evolution.AskLeave,
        evolution.HandBack,
        evolution.CountFailure,
        evolution.CheckIntegrity,
        evolution.OfferLine,
    ),
    answered=True,
)
SOUL_EVOLUTIONS = Stream(
    "soul.evolutions",
    EVOLVER,
    SOULSTORE,
    (guardian.SnapshotNow, evolution.RecordEvolution),
    answered=True,
)
COSTS = Stream("costs", EVOLVER, EGRESS, (evolution.ReportTicket,), answered=True)
TEST_TURNS = Stream("test.turns", GUARDIAN, COGNITION, (turns.TakeTurn,), answered=True)
TURN_RESULTS = Stream("turn.results", GATEWAY, GUARDIAN, (evolution.TurnEnded,), keep=200)
JOBS = Stream("jobs", EVOLVER, SANDBOX, (sandbox.RunJob,), answered=True)
PLUGIN_QUEUE = Stream("plugin.queue", GATEWAY, GATEWAY, plugins.FROM_GATEWAY)
PLUGIN_COMMANDS = Stream("plugin.commands", GATEWAY, SANDBOX, plugins.FROM_GATEWAY, answered=True)
TOOL_CALLS = Stream("tool.calls", COGNITION, SANDBOX, plugins.FROM_COGNITION, answered=True)
WORKSPACE_CALLS = Stream(
    "workspace.calls", COGNITION, SANDBOX, workspace.FROM_COGNITION, answered=True
)
WORKSPACE_COMMANDS = Stream(
    "workspace.commands", GATEWAY, SANDBOX, workspace.FROM_GATEWAY, answered=True
)
FILES_TO_SEND = Stream("files.to_send", COGNITION, GATEWAY, (workspace.SendFile,), answered=True)
FILE_REQUESTS = Stream("file.requests", COGNITION, GATEWAY, (media.GetFiles,), answered=True)
TRANSCRIPTIONS = Stream("transcriptions", GATEWAY, EGRESS, (media.Transcribe,), answered=True)
SANDBOX_NOTICES = Stream("sandbox.notices", SANDBOX, GATEWAY, (Notice,))
MCP_REQUESTS = Stream("mcp.requests", COGNITION, EGRESS, mcp.FROM_COGNITION, answered=True)
MCP_COMMANDS = Stream("mcp.commands", GATEWAY, EGRESS, mcp.FROM_GATEWAY, answered=True)
MCP_WORDS = Stream("mcp.words", EGRESS, GATEWAY, (mcp.McpWord,))
PULSES = {
    service: Stream(
        f"pulse.{service}",
        service,
        GUARDIAN,
        (guardian.Pulse, guardian.ModelOverloaded) if service is EGRESS else (guardian.Pulse,),
        keep=200,
    )
    for service in SERVERS
}

STREAMS = (*(value for value in globals().values() if isinstance(value, Stream)), *PULSES.values())

KEYS = (
    Keys("gateway:*", GATEWAY),
    Keys("ticket:*", GATEWAY, (COGNITION, SOULSTORE, EGRESS, EVOLVER, SANDBOX)),
    Keys("ticket:*", GUARDIAN),
    Keys("guardian:*", GUARDIAN),
    Keys(STANDING_KEY, GUARDIAN, SERVERS),
    Keys(files_of(GATEWAY), GATEWAY, (COGNITION, SOULSTORE, EGRESS, SANDBOX)),
    Keys(files_of(GUARDIAN), GUARDIAN, (GATEWAY,), taken=True),
    Keys(files_of(SOULSTORE), SOULSTORE, (GATEWAY,), taken=True),
    Keys(files_of(EVOLVER), EVOLVER, (GATEWAY, SANDBOX), taken=True),
    Keys(files_of(COGNITION), COGNITION, (SANDBOX,)),
    Keys(files_of(SANDBOX), SANDBOX, (GATEWAY,), taken=True),
    Keys(RELEASE_KEYS, EVOLVER, (COGNITION, SANDBOX)),
    Keys(WIPE_MARK_KEY, COGNITION),
    Keys(JOURNAL_KEYS, COGNITION, (GATEWAY,), taken=True),
    Keys(WORKERS_KEY, COGNITION, (GUARDIAN,), taken=True),
    Keys(sandbox.CONFINEMENT_KEY, SANDBOX, (GUARDIAN, EVOLVER, COGNITION)),
    Keys(plugins.PLUGINS_KEY, SANDBOX, (GATEWAY, COGNITION)),
    Keys(mcp.SERVERS_KEY, EGRESS, (COGNITION,)),
    Keys(mcp.CALL_KEYS, EGRESS),
    Keys(PROFILE_KEY, SOULSTORE, SERVERS),
    Keys(CHARACTER_KEY, SOULSTORE, (GATEWAY, COGNITION)),
)


def dead_letters(service: str) -> str:
    """The stream where `service` sets aside what it could not handle."""
    return f"dead.{service}"
