"""Background work. What is due follows from the soul, so a restart loses and repeats nothing."""
