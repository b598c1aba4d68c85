"""The scripts that the gates run in the sandbox, from the copy. Evolver never imports them."""
