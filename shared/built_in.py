"""The names that no plugin may take. A test keeps them equal to gateway's and cognition's."""

COMMANDS = frozenset({
    "agents", "allow", "budget", "context", "cost", "curiosity", "deadletters", "deny", "diary",
    "dreams", "evolutions", "evolve", "export", "forget", "genesis", "goals", "help", "lessons",
    "mcp", "memory", "milestones", "model", "name", "new", "pause", "plugins", "reachout",
    "reflect", "remember", "reminders", "research", "restart", "restore", "resume", "rollback",
    "shutdown", "skills", "snapshot", "snapshots", "soul", "start", "status", "stop", "tasks",
    "think", "timezone", "values", "vitals", "workspace",
})  # fmt: skip
TOOLS = frozenset({
    "open_kit", "recall", "remember", "reminders", "send_file", "shell", "skill", "use_tool",
    "web_fetch", "web_search", "write_file",
})  # fmt: skip
