"""`metabot soul`, in two halves: `host` has the files and the terminal, `inside` has the soul.

In Compose they are different users on different file systems, so files pass as streams.
"""
