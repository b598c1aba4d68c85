"""Heartbeats, from a line in a log to a sentence in the prompt."""
