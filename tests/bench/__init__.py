"""Stand-ins for Telegram, Claude and time, strict where the real ones are."""
