"""Guardian's rules. They do no I/O and read no clock, so a year runs in seconds."""
