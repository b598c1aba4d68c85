"""The owner's MCP servers. Only `session` imports the SDK, and only on first use."""
