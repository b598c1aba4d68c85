"""The services. Each is one process, and none imports another."""
