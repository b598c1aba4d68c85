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


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(\S+?)\)", page("../README.md"), re.M)
    assert sorted(listed) == sorted(path.name for path in DOCS.glob("*.md"))


def test_every_link_between_pages_leads_somewhere():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    broken = []
    for path in (*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")):
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", path.read_text()):
            target = path.parent / name if name else path
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{path.name}: {name}#{anchor}")
    assert broken == []
