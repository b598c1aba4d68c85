"""Finds past messages by their words and dates."""
