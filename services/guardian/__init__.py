"""Watches the other services: heartbeat, fatigue, anomalies, the kill switch and the schedule."""
