import re
from pathlib import Path

from services.gateway.commands import COMMANDS
from shared.settings import VARIABLES
from shared.streams import STREAMS

DOCS = Path(__file__).parent.parent / "docs"


def page(name):
    return (DOCS / name).read_text()


def test_the_commands_page_lists_the_commands():
    listed = re.findall(r"^\| `/(\w+)` \| (\w+)", page("commands.md"), re.M)
    assert listed == [(each.name, "owner" if each.owner_only else "all") for each in COMMANDS]


def test_the_settings_page_names_every_setting():
    named = re.findall(r"`((?:TELEGRAM|ANTHROPIC|MCP|VOICE|METABOT)_\w+)`", page("settings.md"))
    assert set(named) == set(VARIABLES)


def test_the_architecture_page_has_the_stream_table():
    rows = [
        f"| `{stream.name}` | {stream.producer} | {stream.consumer} | "
        f"{', '.join(kind.__name__ for kind in stream.carries)} |"
        for stream in STREAMS
    ]
    assert page("architecture.md").splitlines()[-len(rows) :] == rows
