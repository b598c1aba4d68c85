"""Conversations: how they are stored, indexed and served."""
