"""The names that no plugin may take. A test keeps them equal to gateway's and cognition's."""

COMMANDS = frozenset({
    "allow", "budget", "context", "cost", "deny", "evolutions", "evolve", "export", "forget",
    "genesis", "goals", "help", "mcp", "memory", "model", "name", "new", "pause", "plugins",
    "remember", "restart", "restore", "resume", "rollback", "shutdown", "snapshot", "snapshots",
    "soul", "start", "status", "stop", "think", "values", "vitals",
})  # fmt: skip
TOOLS = frozenset({"open_kit", "recall", "remember", "use_tool", "web_fetch", "web_search"})
