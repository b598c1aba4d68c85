import pytest

from tests.deployed.local_bot import local_bot


@pytest.fixture
async def bot(tmp_path):
    async with local_bot(tmp_path) as bot:
        yield bot
