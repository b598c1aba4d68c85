"""The only writer of the soul."""
