"""The evolution pipeline and the shell's history. It never imports the code that it changes."""
