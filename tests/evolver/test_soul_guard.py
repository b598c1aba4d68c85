from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.evolver.soul_guard import MOST_BYTES, objection_to_changes, objection_to_write
from shared.shell import stock_tree

STOCK = stock_tree()
PARTS = ["services", "cognition", "core", "Core", "plugins", "tests", "..", ".", "", ".git", "x"]
NAMES = ["a.py", "core.py", "conftest.py", "test_a.py", "a.pth", "a.pyc", "a.py\n", "a.md", ".a.py"]


@given(
    st.sampled_from(["", "services/cognition/", "plugins/", "tests/cognition/", "/"]),
    st.lists(st.sampled_from(PARTS), max_size=3),
    st.sampled_from(NAMES),
)
def test_whatever_is_allowed_lies_plainly_inside_the_allow_list(start, folders, name):
    path = start + "/".join([*folders, name])
    if objection_to_write(path, b"", STOCK) is None:
        assert str(PurePosixPath(path)) == path
        assert path.startswith(("services/cognition/", "plugins/", "tests/cognition/test_"))
        assert not {"..", ".git", "core", "core.py", "conftest.py"} & {*path.lower().split("/")}
        assert path.endswith((".py", ".md"))


def test_of_the_stock_code_only_cognition_less_its_core_and_plugins_can_change():
    allowed = {path for path in STOCK if not objection_to_write(path, STOCK[path], STOCK)}
    assert allowed == {
        path
        for path in STOCK
        if path.startswith(("services/cognition/", "plugins/")) and "/core/" not in path
    }


@pytest.mark.parametrize(
    "content", [b"\xff", b"a\0", b"# harmless\rimport os", "a = 1 # \u202e".encode(), b"\x1b[2K"]
)
def test_text_that_would_mislead_a_reader_is_refused(content):
    assert "plain UTF-8" in objection_to_write("plugins/a.py", content, STOCK)


@pytest.mark.parametrize("first", [b"# coding: utf-7", b"#!python\n# coding=unicode_escape"])
def test_another_encoding_cannot_hide_code_in_a_comment(first):
    assert "plain UTF-8" in objection_to_write("plugins/a.py", first + b"\n#+AAo-1/0\n", STOCK)
    assert not objection_to_write("plugins/a.py", b"# -*- coding: UTF-8 -*-\n", STOCK)


def test_a_diff_too_large_to_read_is_refused():
    assert objection_to_changes({"plugins/a.py": b"#" * (MOST_BYTES + 1)}, STOCK)
    assert not objection_to_changes({"plugins/a.py": "# 骰子 🎲\n\tpass\n".encode()}, STOCK)
