import gc

import pytest
from hypothesis import settings

from tests.bench.deployment import Deployment
from tests.bench.redis_server import docker_answers, redis_server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(100_000)  # or collections would walk all the libraries again and again


def pytest_runtest_setup(item):
    if item.get_closest_marker("docker") and not docker_answers():
        pytest.skip("needs Docker, and no engine answers")


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    with redis_server(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
async def deployment(redis, tmp_path):
    deployment = Deployment(redis, tmp_path / "home")
    yield deployment
    await deployment.close()
