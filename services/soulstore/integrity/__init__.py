"""Shows that nothing else has touched the soul, and lets the owner settle it when something has."""
