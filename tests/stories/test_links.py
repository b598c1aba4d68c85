import socket
from urllib.parse import urlsplit

import psutil
import pytest

from tests.bench.bot import OWNER
from tests.bench.claude import Say


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="only Linux has it")
async def test_links_to_redis_and_egress_give_up_on_a_silent_peer(bot, held):
    """tests/deployed/test_soak.py cuts real ones."""
    bot.claude.script(Say("I am still writing", hold=held))
    bot.telegram.say(OWNER, "? are you there")
    await bot.model_is_writing()
    for setting in ("METABOT_REDIS_URL", "METABOT_EGRESS_URL"):
        port, limits = urlsplit(bot.environment[setting]).port, []
        for each in psutil.Process().net_connections("tcp"):
            if each.raddr and each.raddr.port == port:
                with socket.fromfd(each.fd, each.family, each.type) as link:
                    limits.append(link.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT))
        assert 0 < max(limits) <= 10_000, setting  # the test's own client has none
    held.set()
