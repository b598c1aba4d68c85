"""The parent of one worker. It runs the posted release, watches it, and never imports it."""
