"""One lasting folder for each scope. The service touches it only through confined jobs."""
