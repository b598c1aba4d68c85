"""Everything that knows the Bot API. The rest of gateway sees events and a channel."""
