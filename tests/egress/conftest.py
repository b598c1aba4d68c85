import pytest

from tests.egress.rig import Rig


@pytest.fixture
async def rig(deployment):
    """For a test that starts egress itself, with settings of its own."""
    async with Rig(deployment) as rig:
        yield rig


@pytest.fixture
async def egress(rig):
    await rig.start()
    return rig
