"""On PYTHONPATH, lets a test make a real process leak (SIGUSR1) or block its loop (SIGUSR2)."""

import signal
import time

leaked = []


def block(*_):
    import asyncio

    asyncio.get_running_loop().call_soon_threadsafe(time.sleep, 35)


signal.signal(signal.SIGUSR1, lambda *_: leaked.append(b"x" * 700 * 2**20))
signal.signal(signal.SIGUSR2, block)
