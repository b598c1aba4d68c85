"""Large files, through the real processes of `metabot up`."""

import io
import random
import re
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfWriter

from tests.bench.claude import Say
from tests.bench.samples import pdf
from tests.bench.telegram import TOKEN
from tests.bench.waiting import until
from tests.deployed.commands import OWNER
from tests.deployed.local_bot import PATIENCE

KEY = "sk-the-voice-key"


def peak_mb(process):
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) >> 10
    )


@pytest.mark.soak
@pytest.mark.timeout(300)
async def test_large_files_leave_the_services_small(bot):
    chance, people = random.Random(6), range(OWNER, OWNER + 6)
    bot.environment |= {"VOICE_API_KEY": KEY, "METABOT_DAILY_BUDGET_USD": "1000"}
    bot.environment["METABOT_ALLOWED_USERS"] = ",".join(map(str, people[1:]))
    await bot.start()
    assert bot.holders(KEY) == {"egress"}
    noise = Image.frombytes("L", (1000, 750), chance.randbytes(750_000)).resize((8000, 6000))
    noise.convert("RGB").save(photo := io.BytesIO(), "JPEG", quality=90)
    heavy = PdfWriter(io.BytesIO(pdf("one")))
    heavy.add_attachment("padding", chance.randbytes(5_900_000))
    heavy.write(paper := io.BytesIO())
    bot.claude.always = Say("Read.")
    for person in people:
        rows = 3_000_000 if person == OWNER else 1_000_000  # a guest may send 24 MB at a time
        for content in (photo.getvalue(), paper.getvalue(), b"a,b,c\n" * rows):
            file = bot.telegram.upload(content, file_name=f"file{len(content)}")
            bot.telegram.say(person, document=file, media_group_id=str(person))
    await until(lambda: all(map(bot.telegram.texts, people)), 4 * PATIENCE)
    assert not [text for p in people for text in bot.telegram.texts(p) if "couldn't" in text]
    peaks = [peak_mb(each) for each in (bot.worker("cognition-1"), bot.children()["gateway"])]
    peaks.append(peak_mb(bot.children()["egress"]))
    assert max(peaks) < 400
    assert TOKEN not in bot.log
