import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metabot.config import configure, read_env_file
from metabot.up import environment_of
from services.egress.mcp.wording import question
from shared.messages.mcp import CallMcpTool
from shared.settings import BadSetting, Settings
from shared.streams import EGRESS, Service

ENV = """\
MCP_SERVERS='
Notes https://notes.example/mcp/ token=hunter2-token about="my notes & 列表"
# old https://old.example/mcp
home http://localhost:8123/hunter2-in-the-path/mcp?key=hunter2%21q header="X-Key: hunter2-header"
'
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_servers_in_the_env_file_reach_egress_alone_and_are_kept_out_of_logs(tmp_path, newline):
    (tmp_path / ".env").write_text(ENV, newline=newline)
    config = configure(read_env_file(tmp_path / ".env"))
    notes, home = config.settings.mcp_servers
    assert (notes.name, notes.about) == ("notes", "my notes & 列表")
    assert notes.headers == (("Authorization", "Bearer hunter2-token"),)
    assert home.headers == (("X-Key", "hunter2-header"),)
    hidden = {"hunter2-token", "hunter2-header", "hunter2-in-the-path", "hunter2!q", notes.url}
    assert hidden <= set(config.settings.secrets())
    assert "hunter2" not in repr(config.settings)
    told = [each for each in Service if "hunter2" in str(environment_of(each, config.environment))]
    assert told == [EGRESS]
    assert config.loopback_setting() == "home in MCP_SERVERS"


@pytest.mark.parametrize(
    "line",
    [
        "https://a.example/hunter2",
        "https://a.example/hunter2 notes",
        "notes a.example/hunter2",
        "notes https://a.example:hunter2",
        "notes https://a.example hunter2",
        "notes https://a.example token=hunter2é",
        "notes https://a.example header=hunter2",
        'notes https://a.example about="hunter2',
        f"notes https://a.example about={'hunter2' * 20}",
        "first https://a.example/hunter2",
    ],
)
def test_a_wrong_server_is_named_by_its_number_and_never_quoted(line):
    with pytest.raises(BadSetting, match=r"^MCP_SERVERS is wrong: server 2 [^\n]+$") as raised:
        Settings.read({"MCP_SERVERS": f"first https://a.example\n{line}"})
    assert "hunter2" not in str(raised.value)


@settings(derandomize=True, max_examples=50)
@given(st.dictionaries(st.text(), st.text() | st.lists(st.text() | st.integers())))
def test_a_question_shows_the_exact_arguments_in_visible_characters(arguments):
    call = CallMcpTool(ticket="t", id="1", server="notes", tool="add", arguments=arguments)
    shown = question(call, 4).partition("\n\n")[2]
    assert json.loads(shown) == arguments
    assert shown.replace("\n", "").isprintable()
