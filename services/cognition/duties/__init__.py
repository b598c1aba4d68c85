"""Background work: the inner life and the agents. Soulstore orders it, and checks the results."""
