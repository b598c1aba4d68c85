"""The two places where a result can become public."""
