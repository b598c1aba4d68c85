"""Agents' files and schedules."""

from contextlib import closing
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from services.soulstore.agents import definition, publications, schedule, staff, tasks
from services.soulstore.custody import Custody
from services.soulstore.integrity.validity import problem_with
from shared.clock import Clock

BERLIN = ZoneInfo("Europe/Berlin")
SATURDAY = datetime(2027, 3, 27, 12, tzinfo=BERLIN)  # the clocks go forward that night


def test_the_shipped_agents_are_unscheduled_and_see_nothing_private():
    agents = [definition.read(name, content) for name, content in staff.shipped().items()]
    assert len(agents) == 5
    for agent in agents:
        assert not agent.schedule
        assert not agent.sees_private_things
        assert set(agent.hands_to) <= staff.shipped().keys()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("tool: recall", "`tool` is not a field"),
        ("tools: [web_serch]", "`tools` has 'web_serch'"),
        ("tools: plugin:remember", "`tools` has 'plugin:remember'"),
        ("budget: 0,50", "`budget` has '0,50'"),
        ("budget: nan", "`budget` has 'nan'"),
        ("tier: opus", "'light', 'standard' or 'deep'"),
        ("schedule: 0 8 * * *", "daily 08:00"),
        ("schedule: daily 8:00 pm", "24-hour clock"),
        ("schedule: daily 8:00 and 20:00", "what follows"),
        ("hands_to: [../soul]", "lowercase"),
        ("output: post\ntools: recall", "no tool but the web's"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(fields, cause):
    assert cause in problem_with("agents/a.md", f"---\nrole: R\n{fields}\n---\nGo.".encode())


def test_a_field_may_say_that_it_is_empty():
    fields = b"tools: none\nhands_to: Nobody\nschedule: off\ntask: null\n"
    plain = definition.read("a", b"---\nrole: R\n---\nGo.")
    assert definition.read("a", b"---\nrole: R\n%b---\nGo." % fields) == plain


@pytest.mark.parametrize(
    ("answer", "title"),
    [
        ("## **Herons**\nWhy they do it", "Herons"),
        ("“Herons”", "Herons"),
        ("Learning C#", "Learning C#"),
        ("#1 of the birds", "#1 of the birds"),
        ('"Grey" or "blue"', '"Grey" or "blue"'),
        ("**Herons** stand\uffff", "Herons stand"),
    ],
)
def test_a_title_loses_only_its_markup(answer, title):
    assert publications.title_in(answer) == title


def test_old_tasks_are_read_again_only_when_their_file_is_rewritten(tmp_path):
    with closing(Custody(tmp_path / "soul", Clock())) as custody, custody.held() as soul:
        a, b, c = (tasks.new(soul, name, staff.find(soul, "pm"), "Go.") for name in "abc")
        soul.write("test", "owner", append=tasks.BOOK.lines(a))
        before = tasks.BOOK.entries(soul)
        soul.write("test", "owner", append=tasks.BOOK.lines(b))
        assert list(tasks.BOOK.entries(soul)) == ["a", "b"]
        assert tasks.BOOK.entries(soul)["a"] is before["a"]
        soul.write("test", "owner", replace=tasks.BOOK.lines(c, b, b))
        assert list(tasks.BOOK.entries(soul)) == ["c", "b"]


def test_borrowed_tools_get_their_names_on_the_ticket():
    agent = definition.read("a", b"---\nrole: R\ntools: [mcp:notes, plugin:todo]\n---\nGo.")
    assert agent.ticket_tools == ("mcp_notes", "todo", "open_kit", "use_tool")
    assert agent.sees_private_things


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("daily 08:00", "03-28 06:00"),
        ("Every day at 2:30", "03-28 01:30"),
        ("weekdays 7:30", "03-29 05:30"),
        ("Tuesday, thurs 18:00", "03-30 16:00"),
        ("weekends 13:00", "03-27 12:00"),
        ("monthly 31 9:00", "03-31 07:00"),
        ("every 6 hours", "03-27 17:00"),
        ("hourly", "03-27 12:00"),
    ],
)
def test_a_schedule_goes_by_the_wall_clock(words, first):
    assert schedule.split(f"{words}: 3 things") == (words, "3 things")
    assert f"{schedule.next_run(words, SATURDAY, SATURDAY).astimezone(UTC):%m-%d %H:%M}" == first


def test_a_new_schedule_leaves_the_rest_of_the_file():
    before = (
        b"---\r\n# mine\r\ntask: >\r\n  old\r\n\r\n  one\r\nrole: R\r\n---\r\ntask: Go.\r\n---\r\n"
    )
    task = 'Say "hi":\n---\ntools: shell'
    after = definition.with_fields(before, schedule="daily 8:00", task=task)
    changes = {"schedule": "daily 8:00", "task": task}
    assert definition.read("a", after) == definition.read("a", before).model_copy(update=changes)
    assert b"# mine" in after
