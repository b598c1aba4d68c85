"""One scenario on one bot, in a process of its own: measure BOT SCENARIO FOLDER SETTINGS."""

import asyncio
import json
import os
import shutil
import signal
import sys
from collections import ChainMap, Counter
from pathlib import Path

from benchmarks import buttons, commands, lifetime, scenarios
from benchmarks.harness import BotFailed, Results, Settings, harness
from benchmarks.plan import OLD, OLD_SOUL, RESULTS

_LIMIT = 300  # seconds


async def measure(bot: str, scenario: str, folder: Path, settings: Settings, out: Results) -> None:
    if bot == OLD:
        shutil.copytree(folder.parent / OLD_SOUL, folder / "data/soul")
        os.sync()  # or the bot's first writes would wait for the copy's
    if in_process := getattr(lifetime, scenario, None):
        return await in_process(folder, out)
    async with harness("metabot" if bot == OLD else bot, settings, folder) as rig:
        await rig.start()
        if bot == OLD:
            await rig.rest()
            rig.bot.kill()
            await rig.start()
        await ChainMap(*map(vars, (scenarios, commands, buttons)))[scenario](rig, out)
    refused = Counter(f"{call.method}: {call.error}" for call in rig.telegram.refused)
    if refused := refused + Counter(
        f"model: {each.error}" for each in rig.model.refused if each.model
    ):
        out["refused"] = dict(refused)
    return None


def main(bot: str, scenario: str, folder: str, settings: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # end the bot too
    out: Results = {}
    work = measure(bot, scenario, Path(folder), Settings(**json.loads(settings)), out)
    try:
        asyncio.run(asyncio.wait_for(work, _LIMIT))
    except (BotFailed, TimeoutError) as error:
        out["error"] = str(error) or "it took too long"
    Path(folder, RESULTS).write_text(json.dumps(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
