"""Reminders and routines: kept in the soul, and set on guardian's schedule."""
