"""Calls to the model, through egress. `client` imports the SDK, which takes seconds and 60 MB."""
