import tempfile

import pytest

from services.sandbox.runner import Runner
from shared import confinement


@pytest.fixture(autouse=True)
def jobs(tmp_path, monkeypatch):
    """Where the jobs' folders are made."""
    if obstacle := confinement.obstacle():
        pytest.skip(obstacle)
    folder = tmp_path / "jobs"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
async def runner(deployment):
    return await Runner.tried(deployment.settings())
