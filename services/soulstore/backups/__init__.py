"""The whole soul as one zip file: out to the backups folder, and back in."""
