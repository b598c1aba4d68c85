"""One small process for each job: it makes the folder, starts the job, watches it and tidies up.

It is apart from the service so that it can do all that after the service's death too. One always
waits for the next job, so it imports little.
"""
