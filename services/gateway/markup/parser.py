"""The dialect of Markdown that answers are read in.

Left out, because each consumes content: raw HTML, character references (`&copy=`),
link reference definitions, `<autolinks>` and underlined headings.
"""

from markdown_it import MarkdownIt

from services.gateway.markup import block_rules, inline_rules
from services.gateway.markup.emphasis import emphasis


def _build() -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 2 * block_rules.MAX_DEPTH})
    parser.enable(["table", "code", "fence", "blockquote", "hr", "list", "heading"])
    parser.enable(["escape", "backticks", "emphasis", "link"])

    blocks = parser.block.ruler
    blocks.at("table", block_rules.table, {"alt": ["paragraph"]})
    blocks.at("blockquote", block_rules.quote, {"alt": ["paragraph", "blockquote", "list"]})
    blocks.before("fence", "literal", block_rules.literal)

    inline = parser.inline.ruler
    inline.at("escape", inline_rules.backslash)
    inline.at("emphasis", emphasis)
    inline.at("link", inline_rules.link)
    inline.push("bare_url", inline_rules.bare_url)
    parser.inline.ruler2.enable("strikethrough")  # pairs the `~~` that `emphasis` finds
    return parser


PARSER = _build()
