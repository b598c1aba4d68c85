"""A real worker with no server behind it. A test asks for the `bot` fixture: see `bot.py`."""
