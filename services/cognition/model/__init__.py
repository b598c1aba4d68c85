"""Calls to the model, through egress."""
