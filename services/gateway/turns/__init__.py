"""One turn at a time in each conversation, from a message to its delivered answer."""
