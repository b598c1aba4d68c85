"""Agents and their tasks. Each step of a task is a duty."""
