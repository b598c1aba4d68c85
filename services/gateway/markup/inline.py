"""Write the inside of a paragraph, a heading or a table cell."""

from markdown_it.token import Token

from services.gateway.markup.canvas import Canvas

_KINDS = {"strong": "bold", "em": "italic", "s": "strikethrough", "a": "text_link"}


def write_inline(canvas: Canvas, inline: Token) -> None:
    for token in inline.children or ():
        if token.nesting > 0:
            canvas.open(_KINDS[token.tag])
        elif token.nesting < 0:
            canvas.close(_KINDS[token.tag], token.meta.get("url"))
        elif token.type == "code_inline":
            canvas.write_code("code", token.content)
        else:
            canvas.write(token.content)


def unformatted(inline: Token) -> str:
    """The text for a place that can hold no entities, with each link's URL spelled out."""
    return "".join(
        f" ({token.meta['url']})" if token.type == "link_close" else token.content
        for token in inline.children or ()
    )
