"""MCP under `metabot up`: through a proxy, and with egress killed in the middle of a call."""

import shutil

import pytest

from tests.bench.claude import Call, Say
from tests.bench.mcp_server import TOKEN, notes_server
from tests.bench.waiting import until
from tests.deployed.commands import OWNER
from tests.deployed.local_bot import PATIENCE
from tests.deployed.proxy import https_proxy


def has_loaded_the_sdk(process):
    return any("rpds" in each.path or "cryptography" in each.path for each in process.memory_maps())


@pytest.mark.soak
@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
async def test_a_call_that_egress_dies_over_is_not_made_again(bot):
    async with notes_server() as notes, https_proxy(bot.folder, {"notes.test": notes.url}) as proxy:
        bot.environment |= proxy
        (bot.folder / ".env").write_text(
            f"MCP_SERVERS='\nnotes https://notes.test/mcp token={TOKEN}\n"
            f"locked {notes.url} token=a-wrong-token\n'\n"
        )
        await bot.start()
        children = bot.children()
        assert bot.holders(TOKEN) == {"egress"}
        assert not has_loaded_the_sdk(children["egress"])

        add = {"kit": "mcp_notes", "tool": "add", "arguments": {"text": "herons"}}
        bot.claude.script(Call("use_tool", add), Say("I cannot tell."))
        assert "May I use add" in await bot.ask("? Please add that note")
        assert has_loaded_the_sdk(children["egress"])
        notes.may_finish.clear()
        bot.telegram.tap(OWNER, "Allow once")
        await until(lambda: notes.notes)
        children["egress"].kill()
        await until(lambda: "I cannot tell." in bot.telegram.texts(OWNER), PATIENCE)
        assert "may or may not have taken effect" in bot.claude.answers[-1].text
        assert notes.notes == ["herons"]

        doctor = await bot.metabot("doctor")
        assert "ok       the MCP server notes answers" in doctor.out
        assert "PROBLEM  The MCP server locked refuses the credentials" in doctor.out
        assert not [each for each in (TOKEN, "notes.test", "herons") if each in bot.log]
        await bot.kill()
