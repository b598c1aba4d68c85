"""`metabot drill`: tries the defences and the walls on a throwaway copy of the deployment.

`copies` makes the copy, `walls` and `defences` try it, and `host` reports.
"""
