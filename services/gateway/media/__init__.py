"""Brings a turn the files of its messages, and the words of its recordings."""
