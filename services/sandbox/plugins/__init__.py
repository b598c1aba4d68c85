"""Finds plugins and runs them as jobs. This process never imports one."""
