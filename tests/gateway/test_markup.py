"""What each piece of Markdown looks like in Telegram."""

import pytest

from services.gateway.markup import Entity, Part, plain, preview, render


def shown(markdown):
    """The text of a one-part answer, and each entity as (type, the text it covers)."""
    (part,) = render(markdown)
    units = part.text.encode("utf-16-le")
    return part.text, [
        (e.type, units[2 * e.offset : 2 * (e.offset + e.length)].decode("utf-16-le"))
        for e in part.entities
    ]


@pytest.mark.parametrize(
    "text",
    [
        "https://example.test/c?agent_name=x",
        "https://example.test/_a_/*b*/(_c_)?x=1&copy=2&amp;y[]=*z*",
        "List<int> and <b>tags</b> and <me@example.test>",
        "2*3*4 and 2**3**4 and a * b * c and (a+b)*(c+d)*e",
        "長*寬*高",
        "snake_case_name, __init__.py and _private",
        "f(*args, **kwargs), COUNT(*) or COUNT(*), '*' or '*'",
        "*.py,*.js and src/*/tests/* and .*foo.*",
        r"C:\Users\_me\*.txt and \\server\share\_x and .\_build and src\_gen\a",
        r"¯\_(ツ)_/¯",
        "$5 and $6, ~5 to ~6",
        r"\(x_{i} + y_{j}\) and \[a\] and \{b\} \\ \%",
        '[1]: https://example.test/a "Title"',
        "handlers[0](event) and [empty]()",
        "[a](/relative) [b](javascript:alert(1)) [c](tg://user?id=1) [d](http://nodot)",
        "[a](https://example.test:99999) [b](https://user@example.test)",
        "first\n  indented\nlast",
        "* * * * * backup",
        ">>> print(1)",
        *["42.", "1)", "-", "*", "+", "#", "##", ">", ">= 5", ">_<", "```", "~~~yay~~~"],
    ],
)
def test_content_that_resembles_markup_arrives_as_written(text):
    assert shown(text) == (text, [])


@pytest.mark.parametrize(
    ("markdown", "text", "entities"),
    [
        ("**a** *b* _c_", "a b c", [("bold", "a"), ("italic", "b"), ("italic", "c")]),
        ("~~a~~ `*b*`", "a *b*", [("strikethrough", "a"), ("code", "*b*")]),
        ("***a***", "a", [("bold", "a"), ("italic", "a")]),
        ("**area x**2**", "area x**2", [("bold", "area x**2")]),
        ("__two words__", "two words", [("bold", "two words")]),
        ("**重點：**這是", "重點：這是", [("bold", "重點：")]),
        ("這是**「重點」**API", "這是「重點」API", [("bold", "「重點」")]),
        ("用**API**和**SDK**。", "用API和SDK。", [("bold", "API"), ("bold", "SDK")]),
        ("😀 **😀b**", "😀 😀b", [("bold", "😀b")]),
        ("**https://a.test/x_y**.", "https://a.test/x_y.", [("bold", "https://a.test/x_y")]),
        (r"\*a\* snake\_case", "*a* snake_case", []),
        ("**a `b` c**", "a b c", [("bold", "a "), ("code", "b"), ("bold", " c")]),
        ("[`a`](https://a.test)", "a", [("text_link", "a")]),
        ('[a](https://a.test "b")', "a (b)", [("text_link", "a")]),
        (
            "![](https://a.test/b.png)",
            "https://a.test/b.png",
            [("text_link", "https://a.test/b.png")],
        ),
        ("# A **b**\nc", "A b\nc", [("bold", "A b")]),
        ("> a\n> > b\n\nc", "a\nb\n\nc", [("blockquote", "a\nb")]),
        ("a\n\n---\n\nb", "a\n\n──────────\n\nb", []),
        ("- a\n  - b\n\n  c\n- d", "• a\n   • b\n\n   c\n• d", []),
        ("3. a\n3. b\n\n10) c", "3. a\n3. b\n\n10) c", []),
        ("```py main.py\nx\n```", "main.py\nx", [("pre", "x")]),
        ("```\n  a\nb\n```", "…\n  a\nb", [("pre", "  a\nb")]),
        ("a\0b\ud800c\r\nd", "a\ufffdb\ufffdc\nd", []),
    ],
)
def test_markup_becomes_entities(markdown, text, entities):
    assert shown(markdown) == (text, entities)


def test_a_link_keeps_its_exact_url():
    url = "https://example.test/a_(b)?c=*d*&copy=1"
    assert render(f"![a]({url})") == [Part("a", (Entity("text_link", 0, 1, url=url),))]


def test_a_fence_keeps_its_language():
    assert render("```c++\nx\n```") == [Part("x", (Entity("pre", 0, 1, language="c++"),))]


def test_a_table_is_aligned_and_keeps_extra_cells():
    table = "·    |   n\n-----+-----+------\n蘋果 |   1 | extra\na|b  | 100"
    markdown = "| | n |\n|--|--:|\n| **蘋果** | 1 | extra |\n| a\\|b | 100 |"
    assert shown(markdown) == (table, [("pre", table)])


def test_a_link_in_a_table_is_spelled_out():
    assert "b (https://a.test)" in shown("| a |\n|---|\n| [b](https://a.test) |")[0]


@pytest.mark.parametrize("blank", ["", " \n\t", "\u200b"])
def test_blank_input_gives_nothing_to_send(blank):
    assert render(blank) == plain(blank) == []
    assert preview(blank) == Part("", ())


def test_plain_reads_no_markup():
    assert plain("# **a**") == [Part("# **a**", ())]


def test_preview_of_a_short_answer_is_its_last_part():
    markdown = "**word** " * 150 + "**half"
    assert preview(markdown) == render(markdown)[-1]


@pytest.mark.parametrize(("ending", "kind"), [("# last", "pre"), ("```\n\n# last", "bold")])
def test_preview_knows_whether_a_distant_fence_is_still_open(ending, kind):
    part = preview("```python\n" + "x = 1\n" * 10_000 + ending)
    assert part.text.endswith("last")
    assert part.entities[-1].type == kind
