from tests.deployed.commands import NOWHERE, Operator


async def test_a_compose_bot_gets_no_second_soul_while_docker_is_down(tmp_path):
    (tmp_path / "docker-compose.yml").write_text("services: {}\n")
    (tmp_path / "backups").mkdir()
    settings = {"HOME": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
    addresses = {"TELEGRAM_API_URL": NOWHERE, "ANTHROPIC_BASE_URL": NOWHERE}
    result = await Operator(tmp_path, settings | addresses).metabot("chat")
    assert result.status == 78
    assert "lives in Docker" in result.err
    assert not (tmp_path / ".metabot").exists()
