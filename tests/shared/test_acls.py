import pytest
from redis.exceptions import AuthenticationError, NoPermissionError

from shared.streams import COGNITION, STREAMS, Service


@pytest.mark.parametrize("service", Service)
def test_a_service_may_add_only_to_the_streams_that_it_produces(redis, service):
    with redis.client(service) as client:
        for stream in STREAMS:
            if stream.producer is service:
                assert client.xadd(stream.name, {"a": "b"})
            else:
                with pytest.raises(NoPermissionError):
                    client.xadd(stream.name, {"a": "b"})


@pytest.mark.parametrize(
    "command",
    [
        "SET ticket:mine {}",
        "DEL ticket:theirs",
        "SET soul:profile {}",
        "GET gateway:pairing",
        "XRANGE updates - +",
        "RPUSH reply:soul.commands:1 {}",
        "KEYS *",
        "SCAN 0",
        "FLUSHALL",
        "CONFIG GET *",
        "EVAL return 0",
    ],
)
def test_cognition_has_no_authority(redis, command):
    with redis.client(COGNITION) as client, pytest.raises(NoPermissionError):
        client.execute_command(*command.split())


def test_nobody_gets_in_without_a_password(redis):
    from redis import Redis

    with Redis("127.0.0.1", redis.port) as client, pytest.raises(AuthenticationError):
        client.ping()
