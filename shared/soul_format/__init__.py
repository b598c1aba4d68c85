"""Reads and hashes a soul folder without writing to it."""
