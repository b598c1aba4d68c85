"""A throwaway copy of each kind of deployment."""
