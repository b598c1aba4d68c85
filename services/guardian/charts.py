"""/vitals. The picture is drawn in a process of its own, which takes its memory with it."""

import asyncio
import os
import sys

import structlog

from shared.bus import Delivery
from shared.messages.guardian import Chart, DrawVitals
from shared.runtime import Runtime
from shared.streams import GUARDIAN
from shared.transit import put_file

log = structlog.get_logger()

_DRAWING_SECONDS = 50


class Charts:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def on_draw(self, order: DrawVitals, _: Delivery) -> Chart:
        home, local = self._runtime.home, await self._runtime.local_time()
        arguments = str(home.soul), order.period, str(local.timestamp()), str(local.tzinfo)
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "services.guardian.drawing", *arguments),
            env=os.environ | {"MPLCONFIGDIR": str(home.guardian / "fonts"), "OMP_NUM_THREADS": "1"},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
        )
        try:
            picture, _unused = await asyncio.wait_for(process.communicate(), _DRAWING_SECONDS)
        except TimeoutError:
            picture = b""
        finally:
            if process.returncode is None:
                process.kill()
        if process.returncode != 0:
            log.error("drawing_failed", status=process.returncode)
            return Chart(caption="I couldn't draw that.")
        if not picture:
            return Chart(caption="There is no heartbeat to draw yet. Try again in a few minutes.")
        file = await put_file(self._runtime.bus.redis, GUARDIAN, "vitals.png", picture)
        return Chart(
            caption=f"The last {order.period}. Also: /vitals day, week or month.", picture=file
        )
