import pytest

from tests.launcher.rig import Rig


@pytest.fixture
async def rig(deployment, tmp_path):
    rig = Rig(deployment, tmp_path)
    yield rig
    await rig.close()
