"""How long and how often the bus tries. Times are in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Patience:
    attempts: int = 3  # of a handler that raises
    deliveries: int = 8  # of a message whose process dies over it
    first_pause: float = 0.2
    longest_pause: float = 5
    sweep_every: float = 2
    claim_after: float = 8  # of silence from the worker that holds a message
    pulse_every: float = 10
    drain: float = 25
    reply: float = 8  # FastStream rests for 5 after a broken connection

    def pause(self, tries: int) -> float:
        return min(self.first_pause * 2.0 ** min(tries, 16), self.longest_pause)
