"""The command line's one kind of error."""


class Problem(Exception):
    """One line for the operator: what is wrong and how to fix it."""
