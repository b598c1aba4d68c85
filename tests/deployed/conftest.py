import re
import time

import pytest

from tests.bench.redis_server import docker_answers
from tests.bench.waiting import until
from tests.deployed.commands import OWNER
from tests.deployed.local_bot import local_bot
from tests.deployed.stack import compose_stack


@pytest.fixture
async def bot(tmp_path):
    async with local_bot(tmp_path) as bot:
        yield bot


@pytest.fixture(scope="session")
def shared_stack(tmp_path_factory):
    assert docker_answers(), "mark the test with ON_COMPOSE"
    with compose_stack(tmp_path_factory.mktemp("stack")) as stack:
        yield stack


@pytest.fixture
async def stack(shared_stack, request):
    """One Compose stack for a whole group, paired with OWNER. Leave it as you found it."""
    stack, began, failures = shared_stack, int(time.time()), request.session.testsfailed
    if not await stack.bench.texts(OWNER):
        offer = await until(lambda: re.search(r"pair_now.* code=(\S+)", stack.logs("gateway")))
        await stack.ask(f"/start {offer[1]}")
    yield stack
    if request.session.testsfailed > failures:
        print(await stack.account(since=began))
