"""Takes in a soul of the original TypeScript bot."""
