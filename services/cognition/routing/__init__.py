"""Picks the tier of a turn: an explicit signal, then patterns, then a classifier."""
