"""What evolution may never change: the weaving of identity, and which tools a turn gets."""
