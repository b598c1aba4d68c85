"""Telegram and the terminal: access, commands, each chat's queue, and delivery."""
