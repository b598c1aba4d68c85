"""What a model wrote stays text in a blog post."""

import re
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from services.gateway.publishing.blog import harmless, write_post
from shared import front_matter

NOW = datetime(2020, 3, 1, 9, tzinfo=UTC)
TITLE = '../鷺: "Why" {{ 1 }} \\ #one\'s leg'
TEXT = """## Heading {onclick="x()"}

**Bold**, [a link](https://example.test/a?b=1&c=2), `plain` and `List<int>`.
<script>alert(1)</script> {{< ref "nowhere" >}} {{% x %}} {% raw %} {{ 7*7 }} {# note
[bad](javascript:alert(1)) ![spy](https://example.test/p.png) \\<b>

1. One
   ```html
   <b>{{< ref "nowhere" >}} {% endraw %} {{ 7*7 }}</b>
   ```
"""
PIECES = [
    "<b>", "<", ">", "{{< x >}}", "{{% x %}}", "{", "`", "``", "```", "~~~", "\n", "\n\n", "    ",
    "\\", "> ", "- ", "[a]", "[", "]", "(javascript:x)", "(https://a.test)", "!", ": x", "a", "\r",
]  # fmt: skip


def test_a_post_has_a_safe_name_and_its_title(tmp_path):
    path = write_post(tmp_path, TITLE, TEXT, NOW)
    assert re.fullmatch(r"2020-03-01-why-1-one-s-leg-\w{8}\.md", path.name)
    assert list(tmp_path.iterdir()) == [path]
    page = front_matter.parse(path.read_bytes())
    assert page.fields["title"] == TITLE
    html = MarkdownIt().render(page.body)
    for kept in ("<strong>Bold</strong>", "<code>plain</code>", "List&lt;int&gt;", "{{ 7*7 }}"):
        assert kept in html
    assert re.findall(r'(href|src)="(\w+)', html) == [("href", "https")] * 2


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
def test_no_markup_or_shortcode_gets_through(text):
    parser = MarkdownIt()
    parser.validateLink = lambda _: True
    safe = harmless(text)
    assert not re.search(r"\{\{[<%]", safe)
    assert not re.search(r'<b>|<img|href="(?!https://)', parser.render(safe))


@pytest.mark.skipif(not shutil.which("hugo"), reason="hugo is not installed; .ci/run installs it")
def test_hugo_builds_it(tmp_path):
    for folder in ("content", "layouts/_default"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "hugo.toml").write_text("[markup.goldmark.renderer]\nunsafe = true\n")
    (tmp_path / "layouts/_default/single.html").write_text("{{ .Title }}{{ .Content }}")
    post = write_post(tmp_path / "content", TITLE, TEXT, NOW)
    subprocess.run([shutil.which("hugo")], cwd=tmp_path, check=True)
    html = (tmp_path / "public" / post.stem / "index.html").read_text()
    assert "&lt;script&gt;alert(1)&lt;/script&gt; {{&lt; ref" in html
    assert not re.search(r'<script|<img|<b>|href="javascript|<h2[^>]* onclick', html)
