"""Watches the other services: heartbeat, kill switch, circuit breaker, probation and schedule."""
