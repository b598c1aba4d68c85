"""Whatever is written, Telegram accepts every part and nothing is lost."""

from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.gateway.markup import plain, preview, render

FRAGMENTS = [
    *"*_~`[]()<>#|\\!-+ \n\t\r\0\ud800aZ7字：😀",
    *["**", "~~", "\n\n", "\n```", "\n```py\n", "\n> ", "\n- ", "\n12. ", "\n# ", "    ", "&copy;"],
    *["\n|a|b|\n|-|-:|\n", "](https://a.test/x)", '](https://a.test "t")', "https://a.test/"],
    *["**b** ", "[l](https://a.test/" + "u" * 300 + ")", "\n[r]: https://a.test\n"],
]
short = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)
long = st.builds(lambda a, b, n: a + b * n, short, short, st.sampled_from([40, 300]))
answers = short | long | st.text()
quick = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def covered(part, entity):
    """Decoding fails if an edge lies inside a surrogate pair."""
    units = part.text.encode("utf-16-le")
    return units[2 * entity.offset : 2 * (entity.offset + entity.length)].decode("utf-16-le")


def all_covered(parts, kind):
    return [covered(part, e) for part in parts for e in part.entities if e.type == kind]


def assert_acceptable(part):
    units = len(part.text.encode("utf-16-le")) // 2
    assert 0 < units <= 4096
    assert part.text == part.text.strip()
    assert len(part.entities) <= 100
    assert sum(len(entity.url or "") for entity in part.entities) <= 5000
    for entity in part.entities:
        assert 0 <= entity.offset < entity.offset + entity.length <= units
        assert covered(part, entity)
    for outer, inner in combinations(part.entities, 2):
        if inner.offset < outer.offset + outer.length:
            kinds = {outer.type, inner.type}
            assert len(kinds) == 2
            assert "blockquote" in kinds or not kinds & {"code", "pre"}


def letters(text):
    return Counter(filter(str.isalnum, text))


def assert_delivered(markdown):
    parts = render(markdown)
    for part in parts:
        assert_acceptable(part)
    hidden = [e.url or e.language or "" for part in parts for e in part.entities]
    assert not letters(markdown) - letters("".join([part.text for part in parts] + hidden))
    return parts


@quick
@given(answers)
def test_every_part_is_acceptable_and_no_letter_or_digit_is_lost(markdown):
    assert bool(assert_delivered(markdown)) == bool(plain(markdown))


@quick
@given(answers)
def test_every_preview_is_acceptable(markdown):
    if plain(markdown):
        assert_acceptable(preview(markdown))


@quick
@given(st.text("ab字。😀* \n", max_size=20), st.integers(1, 1000))
def test_plain_loses_only_whitespace(piece, times):
    parts = plain(piece * times)
    for part in parts:
        assert_acceptable(part)
    assert "".join("".join(part.text for part in parts).split()) == "".join(piece.split()) * times


@pytest.mark.parametrize(
    "piece", ["[", "![", "*", "*a ", ">", "> ", "- ", "1. ", "> - ", "`", "[a](", "> # a\nb\n"]
)
def test_runs_and_deep_nesting_lose_no_text(piece):
    parts = assert_delivered(piece * 3000 + "deep\n\nafter")
    assert parts[-1].text.endswith("after")


def test_a_long_answer_arrives_formatted_and_in_order():
    words = [f"word{n}" for n in range(300)]
    code = [f"    value_{n} = compute({n})" for n in range(330)]
    bold = " ".join(f"**{word}**" for word in words)
    parts = assert_delivered("\n".join([bold, "```python", *code, "```"]))
    assert all_covered(parts, "bold") == words
    assert "\n".join(all_covered(parts, "pre")).split("\n") == code
    assert {e.language for part in parts for e in part.entities if e.type == "pre"} == {"python"}


def test_links_are_spread_over_parts():
    urls = [f"https://example.test/{n}/" + "x" * 500 for n in range(40)]
    parts = assert_delivered(" ".join(f"[link]({url})" for url in urls))
    assert [entity.url for part in parts for entity in part.entities] == urls


@pytest.mark.parametrize(("edge", "lesser"), [("\n\n", "\n"), ("\n", " "), (" ", "-")])
def test_the_best_edge_is_chosen(edge, lesser):
    first, second = "a" * 3000, "b" * 500 + lesser + "c" * 1000
    assert [part.text for part in plain(first + edge + second)] == [first, second]


def test_a_part_is_filled_to_the_last_whole_character():
    assert [len(part.text) for part in plain("a" * 4096)] == [4096]
    assert [len(part.text) for part in plain("a" + "😀" * 2048)] == [2048, 1]
