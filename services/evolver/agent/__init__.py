"""The coding agent: step 6 of the pipeline."""
