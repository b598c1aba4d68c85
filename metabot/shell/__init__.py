"""`metabot shell`, in two halves: `host` has the owner's files, `inside` has evolver's."""

NO_HISTORY = 66  # an exit status
