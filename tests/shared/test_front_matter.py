import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.front_matter import parse

CLEAN = "---\nname: tea\ndescription: Brew tea. Use when: asked\n---\n\n# Tea\n---\nSteep.\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("---\n", "--- \n", 2),
        CLEAN.replace(": ", ":\xa0"),
        CLEAN.replace("tea. Use", "tea.\n  Use"),
        CLEAN.replace("description: ", "description: >\n  "),
        CLEAN.replace("name: tea", "name: 'tea'\nhint: [a] [b]\nmetadata:\n  tags: [a, b]"),
    ],
)
def test_files_as_people_write_them_read_alike(text):
    page = parse(text.encode())
    assert (page.text("name"), page.text("description")) == ("tea", "Brew tea. Use when: asked")
    assert page.body == "# Tea\n---\nSteep."


def test_values_stay_as_written_and_build_nothing():
    page = parse(b"---\na: no\nb: 1.10\nc: !!python/object/apply:os.getcwd []\n---")
    assert page.fields == {"a": "no", "b": "1.10", "c": []}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"# Tea", "should begin with front matter"),
        (b"---\nname: tea\n", "two lines of ---"),
        (b"---\n- tea\n---", "field: value"),
        (b"---\na: b: c\n  d\nname: 'tea' time\n---", "line 4"),
        (b"---\na: &a [x, x]\nb: [*a, *a]\n---", "alias"),
        (b"---\na: " + b"[" * 5000 + b"\n---", "nested"),
        (b"---\na: " + b"x" * 20_000 + b"\n---", "16,000"),
        (b"---\nname: [tea]\n---", "should be text"),
        (b"---\n---", "no `name`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unfit_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(ValueError, match=cause):
        parse(content).text("name")


@given(st.text("ab:#-[]{}'\"&*!|>?%@\\U \t\n\x00", max_size=40))
def test_any_front_matter_is_read_or_refused_in_one_line(header):
    try:
        told = json.dumps(parse(f"---\n{header}\n---".encode()).fields)
    except ValueError as error:
        told = str(error)
    assert "\n" not in told
